//! Conditions in OpenCL C for what a macro or a device can change, and `cl-runtime` would not refuse.
//!
//! The runtime judges the fields of the Rust structs, and has the better message. But it accepts a field that the
//! kernel lacks, and knows nothing of enumerators, packets, and the members that have methods.

use std::collections::HashSet;

use super::types::Types;
use crate::read::kernels::model::{Data, Declaration, Kernel, ParameterKind, Pointer, Shape};

/// A part of a struct that C can name.
#[derive(Clone)]
struct Place {
    root: String,
    /// Such as `.inner[0].x`, or empty for the whole.
    path: String,
    offset: usize,
}

impl Place {
    fn expression(&self) -> String {
        format!("(*({} *)0){}", self.root, self.path)
    }

    fn inner(&self, step: &str, offset: usize) -> Self {
        Self {
            root: self.root.clone(),
            path: format!("{}{step}", self.path),
            offset: self.offset + offset,
        }
    }
}

struct Collector<'a> {
    declarations: &'a [Declaration],
    types: &'a Types,
    /// Declarations by index, and whether the runtime judges them there.
    seen: HashSet<(usize, bool)>,
    conditions: Vec<String>,
}

/// One declaration for each condition, which compiles only if that holds.
pub(super) fn lines(
    kernels: &[Kernel],
    declarations: &[Declaration],
    types: &Types,
) -> Vec<String> {
    let mut collector =
        Collector { declarations, types, seen: HashSet::new(), conditions: Vec::new() };
    for parameter in kernels.iter().flat_map(|kernel| &kernel.parameters) {
        match &parameter.kind {
            ParameterKind::Value(data) | ParameterKind::Pointer(Pointer { to: Some(data), .. }) => {
                collector.visit(data, None, true)
            }
            ParameterKind::Pipe(_, Some(packet)) => collector.visit(packet, None, false),
            _ => {}
        }
    }
    let line = |(index, condition)| {
        format!("typedef char differs_from_rust_{index}[{condition} ? 1 : -1];")
    };
    // Clang warns of `&&` between constants, and a build may have `-Werror`.
    let quiet = (!collector.conditions.is_empty())
        .then(|| "#pragma clang diagnostic ignored \"-Weverything\"".to_owned());
    quiet.into_iter().chain(collector.conditions.into_iter().enumerate().map(line)).collect()
}

impl Collector<'_> {
    fn visit(&mut self, data: &Data, place: Option<&Place>, is_judged: bool) {
        let to_check = place.filter(|_| !is_judged);
        match data {
            Data::Address | Data::Array(_, 0) => {}
            Data::Array(element, _) => {
                self.visit(element, place.map(|it| it.inner("[0]", 0)).as_ref(), is_judged)
            }
            Data::Number(number) if number.to_string() == "char" => {
                self.require_type(to_check, &["char", "signed char"])
            }
            Data::Number(number) => self.require_type(to_check, &[&number.to_string()]),
            Data::HeldAs(_, name) => self.require_type(to_check, &[name]),
            Data::Declared(index, spelling) => match &self.declarations[*index].shape {
                Shape::Alias(target) => self.visit(target, place, is_judged),
                // Such a type is declared in a kernel's parameters, and is out of scope after it.
                _ if place.is_none() && spelling.is_none() => {}
                Shape::Enum(_, enumerators) => {
                    if self.seen.insert((*index, true)) {
                        let suffix = |value| if value > i64::MAX.into() { "UL" } else { "" };
                        let equal = enumerators
                            .iter()
                            .map(|it| format!("{} == {}{}", it.name, it.value, suffix(it.value)));
                        self.conditions.extend(equal);
                    }
                }
                Shape::Record { layout, .. } => {
                    let Some(root) = spelling else {
                        return self.visit_members(*index, place, is_judged);
                    };
                    self.require_type(to_check, &[root]);
                    if self.seen.insert((*index, is_judged)) {
                        self.conditions.extend(
                            (!is_judged).then(|| format!("sizeof({root}) == {}", layout.size)),
                        );
                        let whole = Place { root: root.clone(), path: String::new(), offset: 0 };
                        self.visit_members(*index, Some(&whole), is_judged);
                    }
                }
            },
        }
    }

    fn visit_members(&mut self, index: usize, outer: Option<&Place>, is_judged: bool) {
        let (Some(outer), Shape::Record { members, .. }) = (outer, &self.declarations[index].shape)
        else {
            return;
        };
        for (position, member) in members.iter().enumerate() {
            let place = outer.inner(&format!(".{}", member.name), member.offset);
            let is_judged = is_judged && self.types.is_field(index, position);
            let offset = format!("__builtin_offsetof({}, {})", place.root, &place.path[1..]);
            self.conditions.push(if is_judged {
                format!("{offset} + 1")
            } else {
                let size = self.types.rust(&member.data).size();
                format!("{offset} == {} && sizeof({}) == {size}", place.offset, place.expression())
            });
            self.visit(&member.data, Some(&place), is_judged);
        }
    }

    fn require_type(&mut self, place: Option<&Place>, names: &[&str]) {
        let Some(expression) = place.map(Place::expression) else { return };
        let is =
            |name: &&str| format!("__builtin_types_compatible_p(__typeof__({expression}), {name})");
        self.conditions.push(Vec::from_iter(names.iter().map(is)).join(" || "));
    }
}
