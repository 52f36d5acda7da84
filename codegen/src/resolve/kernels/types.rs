//! The Rust form of each typedef, enum, struct and union.

use std::collections::{HashMap, HashSet};

use super::bindings::{Accessor, Constant, Field, Member, Name, Struct, TypeItem, TypeShape};
use super::layout::{self, Footprint};
use super::names::{Scope, constant_name, type_name};
use crate::read::declarations::Layout;
use crate::read::kernels::model::{self, Data, Declaration, Enumerator, Number, Program, Shape};
use crate::resolve::identifiers::camel_case;

/// The longest array that implements `Default`.
const MAX_DEFAULT_LENGTH: usize = 32;

#[derive(Clone)]
pub(super) struct RustType {
    pub spelling: String,
    footprint: Footprint,
    has_default: bool,
}

impl RustType {
    pub(super) fn size(&self) -> usize {
        self.footprint.size
    }
}

#[derive(Default)]
pub(super) struct Types {
    /// For each declaration.
    declared: Vec<RustType>,
    /// The members that are fields: the index of each one's declaration, and its own.
    fields: HashSet<(usize, usize)>,
    /// How the names of padding start.
    padding: String,
    pub items: Vec<TypeItem>,
}

impl Types {
    pub(super) fn new(
        program: &Program,
        mut existing: HashMap<usize, String>,
        scope: &mut Scope,
    ) -> Self {
        let declarations = &program.types;
        let names = scope.claim_all(declarations.iter().map(|it| (&*it.name, type_name(&it.name))));
        let mut types = Self { padding: padding_prefix(program), ..Self::default() };
        for (Declaration { name, doc, shape }, rust) in declarations.iter().zip(names) {
            let (shape, ty) = match shape {
                Shape::Alias(target) => {
                    let target = types.rust(target);
                    // `typedef uint u32;` needs no item.
                    if target.spelling == *name {
                        types.declared.push(target);
                        continue;
                    }
                    (TypeShape::Alias(target.spelling.clone()), target)
                }
                Shape::Enum(integer, enumerators) => {
                    let integer = number(*integer);
                    (TypeShape::Enum(integer.spelling.clone(), constants(enumerators)), integer)
                }
                Shape::Record { layout, members, is_union } => {
                    types.record(*layout, members, *is_union)
                }
            };
            let existing = existing.remove(&types.declared.len());
            types.declared.push(RustType { spelling: rust.clone(), ..ty });
            types.items.push(TypeItem {
                name: Name::new(rust, name),
                doc: doc.clone(),
                shape,
                existing,
            });
        }
        types
    }

    pub(super) fn is_field(&self, declaration: usize, member: usize) -> bool {
        self.fields.contains(&(declaration, member))
    }

    pub(super) fn rust(&self, data: &Data) -> RustType {
        match data {
            Data::Number(own) | Data::HeldAs(own, _) => number(*own),
            Data::Address => number(Number { scalar: "ulong", scalar_size: 8, lanes: 1 }),
            Data::Declared(index, _) => self.declared[*index].clone(),
            Data::Array(element, length) => {
                let RustType { spelling, footprint, has_default } = self.rust(element);
                RustType {
                    spelling: format!("[{spelling}; {length}]"),
                    footprint: Footprint { size: footprint.size * length, ..footprint },
                    has_default: has_default && *length <= MAX_DEFAULT_LENGTH,
                }
            }
        }
    }

    fn record(
        &mut self,
        layout: Layout,
        members: &[model::Member],
        is_union: bool,
    ) -> (TypeShape, RustType) {
        let types: Vec<RustType> = members.iter().map(|member| self.rust(&member.data)).collect();
        let places: Vec<_> =
            members.iter().zip(&types).map(|(member, ty)| (member.offset, ty.footprint)).collect();
        let arrangement = layout::arrange(layout, &places);
        self.fields.extend(arrangement.fields.iter().map(|&index| (self.declared.len(), index)));
        let mut scope = Scope::default();
        let names = scope.claim_fields(members.iter().map(|member| &*member.name));
        let member = |((member, rust), ty): ((&model::Member, String), &RustType)| {
            let name = Name::new(rust, &member.name);
            Some(Member {
                name,
                doc: member.doc.clone(),
                ty: ty.spelling.clone(),
                offset: member.offset,
            })
        };
        let mut members: Vec<Option<Member>> =
            members.iter().zip(names).zip(&types).map(member).collect();

        let mut fields = Vec::new();
        let mut derives_default = arrangement.fields.iter().all(|&index| types[index].has_default);
        let mut end = 0;
        let mut gaps = 0..;
        let placed = arrangement
            .fields
            .iter()
            .map(|&index| (places[index].0, types[index].footprint.size, members[index].take()));
        for (offset, size, member) in placed.chain([(layout.size, 0, None)]) {
            if offset > end {
                let name =
                    scope.claim(&format!("{}{}", self.padding, gaps.next().unwrap_or_default()));
                fields.push(Field::Padding { name, size: offset - end });
                derives_default &= offset - end <= MAX_DEFAULT_LENGTH;
            }
            fields.extend(member.map(Field::Member));
            end = offset + size;
        }
        let accessor = |member: Member| Accessor {
            setter: scope.claim(&format!("set_{}", member.name.rust.trim_matches('_'))),
            member,
        };
        let accessors: Vec<Accessor> = members.into_iter().flatten().map(accessor).collect();
        let derives_equality = accessors.is_empty() && fields.len() == arrangement.fields.len();
        let shape = Struct {
            is_union,
            layout,
            repr: arrangement.repr,
            fields,
            accessors,
            derives_default,
            derives_equality,
        };
        let ty = RustType {
            spelling: String::new(),
            footprint: arrangement.footprint,
            has_default: true,
        };
        (TypeShape::Struct(shape), ty)
    }
}

/// One that the sources do not use. The runtime would ask the compiler about such a field, at the cost of another build.
fn padding_prefix(program: &Program) -> String {
    let is_used = |prefix: &str| {
        let mut rests = program
            .sources
            .iter()
            .chain(&program.headers)
            .flat_map(|it| it.text.split(prefix).skip(1));
        rests.any(|rest| rest.starts_with(|next: char| next.is_ascii_digit()))
    };
    if is_used("_padding") { "_rust_padding" } else { "_padding" }.to_owned()
}

fn constants(enumerators: &[Enumerator]) -> Vec<Constant> {
    let wanted = enumerators.iter().map(|it| (&*it.name, constant_name(&it.name)));
    let constant = |(Enumerator { name, doc, value }, rust): (&Enumerator, String)| Constant {
        name: Name::new(rust, name),
        doc: doc.clone(),
        value: *value,
    };
    enumerators.iter().zip(Scope::default().claim_all(wanted)).map(constant).collect()
}

fn number(number: Number) -> RustType {
    let Number { scalar, scalar_size, lanes } = number;
    let size = scalar_size * lanes.next_power_of_two();
    let bits = scalar_size * 8;
    let spelling = match scalar {
        _ if lanes > 1 || scalar == "half" => {
            format!("cl_runtime::data::{}", camel_case(&number.to_string()))
        }
        "float" | "double" => format!("f{bits}"),
        _ if scalar.starts_with('u') => format!("u{bits}"),
        _ => format!("i{bits}"),
    };
    let least_align = if lanes > 1 { size } else { size.min(4) };
    // A vector's `repr(align)` is behind a type parameter, where Rust allows it in a packed struct.
    RustType {
        spelling,
        footprint: Footprint { size, align: size, least_align, is_aligned: false },
        has_default: true,
    }
}
