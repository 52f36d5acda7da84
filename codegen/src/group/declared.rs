//! Assigns each type and function its core version or its extension.

use super::heading::Outline;
use super::model::{Extension, Function, Loss, Model, Origin};
use crate::read::c_type::{CType, Signature};
use crate::read::declarations::{DISPATCH_TABLE, Definition, Field, Types};
use crate::read::headers::Headers;
use crate::read::repr::Value;
use crate::read::tables::Tables;
use crate::text::matches_pattern;
use crate::version::{Revision, Version};

/// How the headers name the types of a function: the text before and after its name.
const TYPEDEF_FORMS: [(&str, &str); 4] = [("", "_t"), ("", "_fn"), ("pfn_", ""), ("cl_api_", "")];

pub(super) fn add_declarations(
    model: &mut Model,
    headers: &Headers,
    outlines: &[Outline<'_>],
    tables: &Tables,
) {
    let declarations = &headers.declarations;
    let origin = |name: &str| {
        let site = declarations.sites.get(name);
        site.map(|&site| outlines[site.header].origin(site.line, headers.location(site)))
            .unwrap_or_default()
    };
    add_extensions(model, headers);

    // Older releases declare the Direct3D functions through their pointer types alone.
    let pointers = declarations.types.named.keys().filter_map(|typedef| {
        let signature = pointed_to(typedef, &declarations.types)?;
        Some((
            typedef.strip_suffix("_fn").filter(|name| name.starts_with("cl"))?,
            signature,
            origin(typedef),
        ))
    });
    let pointers = pointers.filter(|(name, ..)| crate::read::scan::is_function_name(name));
    let prototypes = declarations.functions.iter();
    let prototypes =
        prototypes.map(|(name, signature)| (name.as_str(), signature.clone(), origin(name)));
    for (name, signature, mut origin) in pointers.chain(prototypes) {
        let mut rows = tables.extensions.iter();
        let listed =
            rows.find(|(_, row)| row.functions.iter().any(|own| matches_pattern(name, own)));
        if let Some((extension, _)) = listed {
            (origin.since, origin.extension) = (None, Some(extension.clone()));
        }
        let last = headers.files.iter().find_map(|header| header.scan.last_versions.get(name));
        let deprecated = last.and_then(|&last| version_after(last, model));
        model.functions.insert(name.to_owned(), Function { signature, deprecated, origin });
    }

    model.types = declarations.types.clone();
    add_dispatch_slots(&mut model.types, tables);
    for name in declarations.types.named.keys() {
        let mut origin = origin(name);
        let described = TYPEDEF_FORMS.iter().find_map(|(start, end)| {
            model.functions.get(name.strip_prefix(start)?.strip_suffix(end)?)
        });
        if let Some(Function { origin: Origin { since, extension, .. }, .. }) = described {
            (origin.since, origin.extension) = (*since, extension.clone());
        } else if name == DISPATCH_TABLE {
            origin.extension = Some("cl_khr_icd".to_owned());
        }
        model.type_origins.insert(name.clone(), origin);
    }

    for (name, reason) in &declarations.unsupported_types {
        model.skip(name, reason, Loss::Name(origin(name).location));
    }
    for (name, reason) in &declarations.unsupported_functions {
        // `cl_half.h` is a library of inline conversions, and no part of the API.
        let site = declarations.sites.get(name);
        let is_api = site.is_some_and(|site| !headers.files[site.header].is_about_numbers());
        model.skip(
            name,
            reason,
            if is_api { Loss::Function(origin(name).location) } else { Loss::Nothing },
        );
    }
}

/// A header can declare a newer function, but C cannot add its slot to the struct.
fn add_dispatch_slots(types: &mut Types, tables: &Tables) {
    let Some(Definition::Struct(mut table)) = types.get(DISPATCH_TABLE).cloned() else { return };
    // A slot after a gap would have the wrong offset.
    while let Some((name, _)) = tables.slots.iter().find(|(_, index)| **index == table.fields.len())
        && let ty = CType::Named(format!("{name}_t")).pointer(false)
        && types.is_function_pointer(&ty)
        && table.fields.iter().all(|slot| slot.name != *name)
    {
        table.fields.push(Field { name: name.clone(), ty, align: None });
    }
    types.named.insert(DISPATCH_TABLE.to_owned(), Definition::Struct(table));
}

/// Extensions announce themselves with `#define cl_khr_x 1`.
fn add_extensions(model: &mut Model, headers: &Headers) {
    let defines = headers.files.iter().flat_map(|header| header.scan.defines());
    for define in defines.filter(|define| define.name.starts_with("cl_") && define.body == "1") {
        let revision = match headers
            .values
            .get(&format!("{}_EXTENSION_VERSION", define.name.to_uppercase()))
        {
            Some(Value::Integer(packed, _)) => Revision::unpack(*packed),
            _ => None,
        };
        model
            .extensions
            .entry(define.name.clone())
            .or_insert(Extension { revision, beta: define.guard.beta });
    }
}

fn pointed_to(typedef: &str, types: &Types) -> Option<Signature> {
    let CType::Pointer { to, .. } = types.unalias(&CType::Named(typedef.to_owned())) else {
        return None;
    };
    match types.unalias(&to) {
        CType::Function(signature) => Some(*signature),
        _ => None,
    }
}

fn version_after(version: Version, model: &Model) -> Option<Version> {
    model
        .constants()
        .filter_map(|(_, constant)| constant.origin.since)
        .filter(|later| *later > version)
        .min()
}
