//! The types, enumerators and prototypes that the headers declare.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::c_type::{CType, Scalar, Signature};
use super::target::DataModel;

/// The table through which an ICD loader calls a driver. It grows with each OpenCL version.
pub(crate) const DISPATCH_TABLE: &str = "cl_icd_dispatch";
/// The most macros, and the most declarations, that the headers may have. Khronos's have 1,700 and 1,300.
pub(crate) const MAX_NAMES: usize = 40_000;

/// A line of one of the headers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Site {
    pub header: usize,
    pub line: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Definition {
    Alias(CType),
    Struct(Record),
    Union(Record),
    /// A type such as `cl_float4`: an array that is aligned to its size, except under MSVC.
    Vector(CType),
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Record {
    pub fields: Vec<Field>,
    /// The upper limit on each field's alignment.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub packed: Option<usize>,
    /// The alignment, where it is greater than the fields need.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub align: Option<usize>,
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Field {
    pub name: String,
    #[serde(rename = "type")]
    pub ty: CType,
    /// The alignment, where it is greater than the type's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub align: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Layout {
    pub size: usize,
    pub align: usize,
}

#[derive(Clone, Debug)]
pub(crate) struct Enumerator {
    pub name: String,
    pub value: i128,
    /// The enum's name, unless it is anonymous.
    pub owner: Option<String>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Declarations {
    pub types: Types,
    pub functions: BTreeMap<String, Signature>,
    pub enumerators: Vec<Enumerator>,
    /// Each type that Rust cannot express, with the reason.
    pub unsupported_types: BTreeMap<String, String>,
    pub unsupported_functions: BTreeMap<String, String>,
    /// Where each name is first declared. Names from a file that only a macro names have no entry.
    pub sites: BTreeMap<String, Site>,
}

/// Type definitions by name. A struct goes by its first typedef.
#[derive(Clone, Debug, Default)]
pub(crate) struct Types {
    pub named: BTreeMap<String, Definition>,
    pub model: DataModel,
}

impl Definition {
    /// The types that this one is made of.
    pub(crate) fn parts(&self) -> Vec<&CType> {
        match self {
            Self::Alias(ty) | Self::Vector(ty) => vec![ty],
            Self::Struct(record) | Self::Union(record) => {
                record.fields.iter().map(|field| &field.ty).collect()
            }
        }
    }
}

impl Types {
    pub(crate) fn get(&self, name: &str) -> Option<&Definition> {
        self.named.get(name)
    }

    /// The chain of typedefs from `name` down, starting with `name`.
    pub(crate) fn chain<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a str> {
        let next = |name: &&'a str| match self.get(name)? {
            Definition::Alias(CType::Named(target)) => Some(target.as_str()),
            _ => None,
        };
        std::iter::successors(Some(name), next).take(self.named.len() + 1)
    }

    /// The last name of the chain.
    pub(crate) fn base<'a>(&'a self, name: &'a str) -> &'a str {
        self.chain(name).last().unwrap_or(name)
    }

    /// What `ty` stands for: anything but the name of an alias.
    pub(crate) fn unalias(&self, ty: &CType) -> CType {
        let CType::Named(name) = ty else { return ty.clone() };
        match self.get(self.base(name)) {
            Some(Definition::Alias(target)) => target.clone(),
            _ => CType::Named(self.base(name).to_owned()),
        }
    }

    /// `None` for `void`, a function, or a type that is not defined.
    pub(crate) fn layout(&self, ty: &CType) -> Option<Layout> {
        match self.unalias(ty) {
            CType::Void | CType::Function(_) => None,
            CType::Pointer { .. } => Some(self.scalar_layout(self.model.pointer_size)),
            CType::Array(element, length) => {
                let element = self.layout(&element)?;
                Some(Layout { size: element.size.checked_mul(length)?, ..element })
            }
            CType::Named(name) => match self.get(&name) {
                Some(definition) => self.arrange(definition).map(|(layout, _)| layout),
                None => Some(self.scalar_layout(self.model.size_of(Scalar::named(&name)?))),
            },
        }
    }

    fn scalar_layout(&self, size: usize) -> Layout {
        Layout { size, align: size.min(self.model.wide_align) }
    }

    /// The layout of a definition, and the offset of each of its fields.
    pub(crate) fn arrange(&self, definition: &Definition) -> Option<(Layout, Vec<usize>)> {
        let record = match definition {
            Definition::Alias(ty) => return Some((self.layout(ty)?, Vec::new())),
            Definition::Vector(array) => {
                let Layout { size, align } = self.layout(array)?;
                let align = if self.model.aligns_vectors { size } else { align };
                return Some((Layout { size, align }, Vec::new()));
            }
            Definition::Struct(record) | Definition::Union(record) => record,
        };
        let (mut end, mut align, mut offsets) = (0_usize, record.align.unwrap_or(1), Vec::new());
        for field in &record.fields {
            let layout = self.layout(&field.ty)?;
            let own = field.align.unwrap_or(layout.align).min(record.packed.unwrap_or(usize::MAX));
            let start = if matches!(definition, Definition::Union(_)) { 0 } else { end };
            let offset = start.checked_next_multiple_of(own)?;
            (end, align) = (end.max(offset.checked_add(layout.size)?), align.max(own));
            offsets.push(offset);
        }
        Some((Layout { size: end.checked_next_multiple_of(align)?, align }, offsets))
    }

    /// Whether `test` holds for `ty`'s definition, or for that of anything that it holds by value.
    pub(crate) fn holds(&self, ty: &CType, test: &impl Fn(&Definition) -> bool) -> bool {
        match ty {
            CType::Array(element, _) => self.holds(element, test),
            CType::Named(name) => self.get(name).is_some_and(|definition| {
                test(definition)
                    || definition.parts().into_iter().any(|part| self.holds(part, test))
            }),
            _ => false,
        }
    }

    pub(crate) fn is_function_pointer(&self, ty: &CType) -> bool {
        matches!(self.unalias(ty), CType::Pointer { to, .. } if matches!(self.unalias(&to), CType::Function(_)))
    }
}
