//! Spells a type's layout on both sides, for an error.

use super::judge::evaluate;
use super::layout::{InKernel, Place};
use super::numbers::Number;
use crate::data::plain::{OpenClType, TypeLayout};
use crate::object::context::Context;
use crate::program::recipe::Recipe;

/// A type, as either side has it.
struct Shape {
    name: &'static str,
    offset: usize,
    size: usize,
    element: Option<Number>,
    element_size: usize,
    alignment: usize,
    fields: Vec<Shape>,
}

impl Shape {
    fn in_rust(name: &'static str, offset: usize, layout: &TypeLayout) -> Self {
        let innermost = layout.innermost();
        let fields = match innermost.kind {
            OpenClType::Struct(fields) => fields,
            _ => &[],
        };
        let field = |field: &crate::data::plain::Field| {
            Self::in_rust(field.name, field.offset, &field.layout)
        };
        Self {
            name,
            offset,
            size: layout.size,
            element: Number::inside(layout),
            element_size: innermost.size,
            alignment: innermost.alignment,
            fields: fields.iter().map(field).collect(),
        }
    }

    /// `values` goes on with those of `add_expressions`.
    fn in_kernel(
        place: &Place,
        holds: &dyn Fn(&str) -> bool,
        values: &mut dyn Iterator<Item = u32>,
    ) -> Option<Self> {
        existing(place, holds)?;
        let mut next = || values.next().map(|value| value as usize);
        let mut shape = Self {
            name: place.name,
            offset: next()?,
            size: next()?,
            element: Number::from_code(next()? as u32),
            element_size: next()?,
            alignment: next()?,
            fields: Vec::new(),
        };
        shape
            .fields
            .extend(place.fields.iter().filter_map(|field| Self::in_kernel(field, holds, values)));
        shape.fields.sort_by_key(|field| field.offset);
        Some(shape)
    }

    fn spell_type(&self) -> String {
        let field =
            |field: &Self| format!("{}: {} @ {}", field.name, field.spell_type(), field.offset);
        let element = match self.element {
            Some(number) => number.to_string(),
            None if self.fields.is_empty() => format!("{{ {} bytes }}", self.element_size),
            None => format!("{{ {} }}", Vec::from_iter(self.fields.iter().map(field)).join(", ")),
        };
        match self.size.checked_div(self.element_size) {
            None | Some(1) => element,
            Some(count) => format!("{element}[{count}]"),
        }
    }

    fn spell(&self) -> String {
        let (spelled, size) = (self.spell_type(), self.size);
        let unit = if size == 1 { "byte" } else { "bytes" };
        match self.element {
            Some(_) => format!("`{spelled}` of {size} {unit}"),
            None if self.fields.is_empty() => {
                format!("{size} {unit}, aligned to {}", self.alignment)
            }
            None => format!("`{spelled}` of {size} {unit}, aligned to {}", self.alignment),
        }
    }
}

fn existing<'p>(place: &'p Place, holds: &dyn Fn(&str) -> bool) -> Option<&'p InKernel> {
    place.in_kernel.as_ref().filter(|own| !own.whole.is_empty() && holds(&own.exists))
}

fn add_expressions<'p>(
    place: &'p Place,
    holds: &dyn Fn(&str) -> bool,
    expressions: &mut Vec<(&'p str, String)>,
) {
    let Some(InKernel { declarations, whole, element, offset, .. }) = existing(place, holds) else {
        return;
    };
    let own = [
        offset.clone(),
        format!("sizeof({whole})"),
        format!("CLRT_KIND({element})"),
        format!("sizeof({element})"),
        format!("__alignof__({element})"),
    ];
    expressions.extend(own.map(|expression| (declarations.as_str(), expression)));
    place.fields.iter().for_each(|field| add_expressions(field, holds, expressions));
}

/// For each place, sentences with both layouts. They are empty where the kernel's cannot be had.
pub(super) fn both_layouts(
    recipe: &Recipe,
    context: &Context,
    places: &[&Place],
    holds: &dyn Fn(&str) -> bool,
) -> Vec<String> {
    let mut expressions = Vec::new();
    places.iter().for_each(|place| add_expressions(place, holds, &mut expressions));
    let devices = match expressions.is_empty() {
        true => Vec::new(),
        false => evaluate(recipe, context, &expressions).unwrap_or_default(),
    };
    let mut devices = Vec::from_iter(devices.into_iter().map(Vec::into_iter));
    let describe = |place: &&Place| {
        let shapes = devices.iter_mut().filter_map(|values| Shape::in_kernel(place, holds, values));
        let mut in_kernel = Vec::from_iter(shapes.map(|shape| shape.spell()));
        in_kernel.dedup();
        if in_kernel.is_empty() {
            return String::new();
        }
        let in_rust = Shape::in_rust("", 0, &place.layout).spell();
        format!(
            ". The kernel has {}. Rust has {in_rust}",
            in_kernel.join(", and on another device ")
        )
    };
    places.iter().map(describe).collect()
}
