//! Limits how large a type is once all its parts are written out. Layouts and comparisons take that long.

use std::collections::{HashMap, HashSet};

use super::c_type::CType;
use super::declarations::{Definition, Types};

/// `cl_icd_dispatch`, the largest of Khronos's, has about 4,000.
const MAX_PARTS: usize = 100_000;
const MAX_PARTS_IN_ALL: usize = 2_000_000;
const MAX_DEPTH: usize = 100;
/// The least that C asks of a compiler.
const MAX_FIELDS: usize = 1023;

pub(super) fn check_depth(depth: usize) -> Result<(), String> {
    if depth > MAX_DEPTH {
        Err(format!("nests deeper than the limit of {MAX_DEPTH}"))
    } else {
        Ok(())
    }
}

#[derive(Clone, Copy)]
struct Weight {
    parts: usize,
    depth: usize,
}

#[derive(Default)]
pub(crate) struct Scales {
    /// By name, and by whether the type is held by value.
    known: HashMap<(String, bool), Weight>,
    open: HashSet<(String, bool)>,
    total: usize,
}

impl Scales {
    /// Fails with the limit that a type made of `parts` passes.
    pub(crate) fn check(&mut self, parts: &[&CType], types: &Types) -> Result<(), String> {
        if parts.len() > MAX_FIELDS {
            return Err(format!("has more fields than the limit of {MAX_FIELDS}"));
        }
        self.total += self.sum(parts.iter().copied(), true, types, 0)?.parts;
        if self.total > MAX_PARTS_IN_ALL {
            return Err(format!("takes the types past the limit of {MAX_PARTS_IN_ALL} parts"));
        }
        Ok(())
    }

    fn sum<'a>(
        &mut self,
        parts: impl Iterator<Item = &'a CType>,
        by_value: bool,
        types: &Types,
        depth: usize,
    ) -> Result<Weight, String> {
        check_depth(depth)?;
        let mut sum = Weight { parts: 1, depth: 1 };
        for part in parts {
            let own = self.weigh(part, by_value, types, depth + 1)?;
            sum = Weight { parts: sum.parts + own.parts, depth: sum.depth.max(own.depth + 1) };
            if sum.parts > MAX_PARTS {
                return Err(format!("has more parts than the limit of {MAX_PARTS}"));
            }
        }
        check_depth(sum.depth).map(|()| sum)
    }

    fn weigh(
        &mut self,
        ty: &CType,
        by_value: bool,
        types: &Types,
        depth: usize,
    ) -> Result<Weight, String> {
        let leaf = Weight { parts: 1, depth: 0 };
        let name = match ty {
            CType::Void => return Ok(leaf),
            CType::Pointer { to, .. } => return self.sum([&**to].into_iter(), false, types, depth),
            CType::Array(element, _) => {
                return self.sum([&**element].into_iter(), by_value, types, depth);
            }
            CType::Function(signature) => return self.sum(signature.types(), false, types, depth),
            CType::Named(name) => name,
        };
        // Behind a pointer, a struct or a union is only a name.
        let is_followed = |it: &&Definition| by_value || matches!(it, Definition::Alias(_));
        let Some(definition) = types.get(name).filter(is_followed) else { return Ok(leaf) };
        let key = (name.clone(), by_value);
        if let Some(&known) = self.known.get(&key) {
            return Ok(known);
        }
        if !self.open.insert(key.clone()) {
            return Err("contains itself".to_owned());
        }
        let weight = self.sum(definition.parts().into_iter(), by_value, types, depth)?;
        self.open.remove(&key);
        self.known.insert(key, weight);
        Ok(weight)
    }
}
