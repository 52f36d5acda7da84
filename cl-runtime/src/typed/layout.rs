//! Holds a Rust type against one that only the kernel's compiler knows.

use super::judge::check;
use super::numbers::{Number, Suitable};
use crate::data::plain::{OpenClType, TypeLayout};
use crate::program::recipe::Words;

/// The dimensions of the kernel's arrays that are looked through, unless the Rust type has more.
const DIMENSIONS: usize = 3;

/// How well a Rust type suits the kernel's.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Verdict {
    Same,
    /// The size is right, and nothing is known to differ.
    Partly,
    Unknown,
    /// With the path of the first field that differs, which is empty for the whole.
    Differs(String),
}

/// An argument's type, or a field in it, with the checks on it.
pub(super) struct Place {
    pub name: &'static str,
    pub layout: TypeLayout,
    /// In the enclosing struct.
    pub offset: usize,
    /// `None` for a field whose name is not in the source.
    pub in_kernel: Option<InKernel>,
    pub fields: Vec<Place>,
}

/// OpenCL C that stands for a place.
pub(super) struct InKernel {
    /// The rest is valid after these.
    pub declarations: String,
    /// The names of the type, and of its innermost element.
    pub whole: String,
    pub element: String,
    pub offset: String,
    pub exists: String,
    fits: String,
    /// Where `fits` also takes a struct of the right size for numbers, this does not.
    is_exact: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Value,
    Pointee,
    Field,
}

fn is_identifier(name: &str) -> bool {
    !name.starts_with(|first: char| first.is_ascii_digit())
        && name.chars().all(|next| next.is_alphanumeric() || "_$".contains(next))
}

impl Place {
    /// `c_type` can stand in `__typeof__`.
    pub(super) fn new(c_type: &str, layout: TypeLayout, role: Role, words: &Words<'_>) -> Self {
        let in_kernel = InKernel::new("", c_type, "0".to_owned(), 0, (layout, 0), role);
        Self::with_fields("", layout, 0, in_kernel, 1, words)
    }

    /// A sampler or a queue, which only the type of this name suits.
    pub(super) fn opaque(c_type: &str, name: &str) -> Self {
        let in_kernel = InKernel {
            declarations: String::new(),
            whole: String::new(),
            element: String::new(),
            offset: String::new(),
            exists: check("", &format!("CLRT_IS({c_type}, {c_type})")),
            fits: check("", &format!("CLRT_IS({c_type}, {name})")),
            is_exact: None,
        };
        let layout = TypeLayout::new::<[u8; 0]>();
        Self { name: "", layout, offset: 0, in_kernel: Some(in_kernel), fields: Vec::new() }
    }

    fn with_fields(
        name: &'static str,
        layout: TypeLayout,
        offset: usize,
        in_kernel: InKernel,
        depth: usize,
        words: &Words<'_>,
    ) -> Self {
        let own = match layout.innermost().kind {
            OpenClType::Struct(fields) => fields,
            _ => &[],
        };
        let fields = own.iter().filter(|field| field.layout.size > 0).map(|field| {
            let (name, layout, offset) = (field.name, field.layout, field.offset);
            // Asking for a field that is not there makes some compilers print to standard error.
            let may_exist = words.contains(name) || words.has_hidden && !name.starts_with('_');
            if !may_exist || !is_identifier(name) {
                return Self { name, layout, offset, in_kernel: None, fields: Vec::new() };
            }
            let outer = &in_kernel.element;
            let inner = InKernel::new(
                &in_kernel.declarations,
                &format!("(({outer} *)0)->{name}"),
                format!("__builtin_offsetof({outer}, {name})"),
                depth,
                (layout, offset),
                Role::Field,
            );
            Self::with_fields(name, layout, offset, inner, depth + 1, words)
        });
        Self { name, layout, offset, fields: fields.collect(), in_kernel: Some(in_kernel) }
    }

    pub(super) fn add_checks<'a>(&'a self, checks: &mut impl Extend<&'a str>) {
        if let Some(InKernel { exists, fits, is_exact, .. }) = &self.in_kernel {
            checks.extend([exists, fits].into_iter().chain(is_exact).map(String::as_str));
        }
        self.fields.iter().for_each(|field| field.add_checks(checks));
    }

    /// `holds` tells whether a check has compiled.
    pub(super) fn verdict(&self, holds: &dyn Fn(&str) -> bool) -> Verdict {
        let Some(in_kernel) = self.in_kernel.as_ref().filter(|own| holds(&own.exists)) else {
            return Verdict::Unknown;
        };
        let fields = Vec::from_iter(self.fields.iter().map(|field| field.verdict(holds)));
        for (field, verdict) in self.fields.iter().zip(&fields) {
            if let Verdict::Differs(path) = verdict {
                let dot = if path.is_empty() { "" } else { "." };
                return Verdict::Differs(format!("{}{dot}{path}", field.name));
            }
        }
        if !holds(&in_kernel.fits) {
            return Verdict::Differs(String::new());
        }
        let is_complete = match self.layout.innermost().kind {
            OpenClType::Struct(_) => self.has_only_padding_left(&fields),
            _ if Number::inside(&self.layout).is_none() => false,
            _ => in_kernel.is_exact.as_ref().is_none_or(|check| holds(check)),
        };
        if is_complete { Verdict::Same } else { Verdict::Partly }
    }

    /// A field that the kernel lacks is padding if its name starts with `_`, or if the next field's alignment
    /// leaves that gap.
    fn has_only_padding_left(&self, verdicts: &[Verdict]) -> bool {
        let own = self.layout.innermost();
        let (mut next_offset, mut next_alignment) = (own.size, own.alignment);
        for (field, verdict) in self.fields.iter().zip(verdicts).rev() {
            let is_gap = next_offset.saturating_sub(field.offset) < next_alignment;
            match verdict {
                Verdict::Same => {
                    (next_offset, next_alignment) = (field.offset, field.layout.alignment)
                }
                Verdict::Unknown if is_gap || field.name.starts_with('_') => {}
                _ => return false,
            }
        }
        verdicts.contains(&Verdict::Same)
    }
}

impl InKernel {
    /// `c_type` is a type or an expression, which is valid after the `outer` declarations.
    fn new(
        outer: &str,
        c_type: &str,
        offset: String,
        depth: usize,
        (layout, rust_offset): (TypeLayout, usize),
        role: Role,
    ) -> Self {
        let whole = format!("clrt_{depth}_0");
        let mut declarations = format!("{outer}typedef __typeof__({c_type}) {whole}; ");
        let mut element = whole.clone();
        for step in 1..=DIMENSIONS.max(layout.nesting().count() - 1) {
            let inner = format!("clrt_{depth}_{step}");
            declarations += &format!("CLRT_ELEMENT({element}, {inner}) ");
            element = inner;
        }

        let (size, innermost) = (layout.size, layout.innermost());
        let is_whole = format!("sizeof({whole}) == {size}");
        let has_elements = match role {
            Role::Pointee if size > 0 => {
                format!("(sizeof({whole}) % {size} == 0 || {size} % sizeof({whole}) == 0)")
            }
            _ => is_whole.clone(),
        };
        let (mut fits, mut is_exact) = (is_whole.clone(), None);
        if let Some(Suitable { elements, regroupings }) = Suitable::new(&layout) {
            // A `bool`, an enum and a pointer have sizes of the device's choice.
            let scalar_size = Number::inside(&layout).map_or(0, Number::size);
            let is_any = |numbers: &[Number]| {
                let is = |number: &Number| match number.size() {
                    0 => format!(
                        "clrt_kind == {} && {scalar_size} == sizeof({element})",
                        number.code()
                    ),
                    _ => format!("clrt_kind == {}", number.code()),
                };
                Vec::from_iter(numbers.iter().map(is)).join(" || ")
            };
            fits = format!(
                "({}) && {has_elements} || ({}) && {is_whole}",
                is_any(&elements),
                is_any(&regroupings)
            );
            let may_be_opaque = matches!(layout.kind, OpenClType::Array(_))
                || Number::inside(&layout).is_some_and(Number::is_unsigned_scalar);
            if may_be_opaque {
                is_exact = Some(fits.clone());
                fits += &format!(" || clrt_kind == 0 && {is_whole}");
            }
        } else if let OpenClType::Struct(_) = innermost.kind {
            fits = format!("sizeof({element}) == {} && {has_elements}", innermost.size);
            // For a field, the offset says all.
            if role != Role::Field {
                fits += &format!(" && __alignof__({element}) == {}", innermost.alignment);
            }
        }

        let with_kind = format!("{declarations}enum {{ clrt_kind = CLRT_KIND({element}) }};");
        let check = |condition: &str| check(&with_kind, condition);
        Self {
            exists: check(&format!("{offset} + sizeof({whole}) > 0")),
            fits: check(&format!("{offset} == {rust_offset} && ({fits})")),
            is_exact: is_exact.as_deref().map(check),
            declarations,
            whole,
            element,
            offset,
        }
    }
}
