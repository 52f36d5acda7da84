//! The Rust form of each typedef, struct and union.

use std::collections::BTreeMap;

use super::api::{Family, Layer, RustField, RustRecord, Shape, TypeItem};
use super::identifiers::lower_case_name;
use super::names::is_taken_at_root;
use crate::group::model::{Loss, Model, Origin};
use crate::read::c_type::{CType, Scalar, Signature};
use crate::read::declarations::{DISPATCH_TABLE, Definition, Field, Record, Types};
use crate::text::is_identifier;

/// Takes the types that have no Rust form out of the model, and lists them as skipped.
pub(super) fn resolve(model: &mut Model, families: &[Family]) -> BTreeMap<String, TypeItem> {
    type_dispatch_slots(&mut model.types);
    let problem = |name: &String, definition: &Definition, types: &Types| {
        if !is_identifier(name) || is_taken_at_root(name, families) {
            return Some("its name is taken in Rust".to_owned());
        }
        definition.parts().into_iter().find_map(|part| spell(part, types).err())
    };
    // Skipping one type may take others with it.
    loop {
        let problems = model.types.named.iter().filter_map(|(name, definition)| {
            Some((name.clone(), problem(name, definition, &model.types)?))
        });
        let problems = Vec::from_iter(problems);
        if problems.is_empty() {
            break;
        }
        for (name, reason) in problems {
            model.types.named.remove(&name);
            let location = model.type_origins.remove(&name).unwrap_or_default().location;
            model.skip(&name, reason, Loss::Name(location));
        }
    }

    let layers = layers(model);
    let mut items = BTreeMap::new();
    for (name, definition) in &model.types.named {
        let (shape, layer) = (shape(name, definition, &model.types), layers[name.as_str()]);
        items.insert(
            name.clone(),
            TypeItem { shape, origin: model.type_origins[name].clone(), layer },
        );
        if let Definition::Struct(record) | Definition::Union(record) = definition {
            items.extend(record.fields.iter().filter_map(|field| field.align).map(aligner));
        }
    }
    items
}

/// The headers type the Direct3D slots on Windows alone.
fn type_dispatch_slots(types: &mut Types) {
    let Some(Definition::Struct(mut table)) = types.get(DISPATCH_TABLE).cloned() else { return };
    for slot in table.fields.iter_mut().filter(|slot| !types.is_function_pointer(&slot.ty)) {
        let pointer = CType::Named(format!("{}_fn", slot.name));
        if types.is_function_pointer(&pointer) {
            slot.ty = pointer;
        }
    }
    types.named.insert(DISPATCH_TABLE.to_owned(), Definition::Struct(table));
}

/// Vectors and function types come with the functions.
pub(super) fn own_layer(name: &String, model: &Model) -> Layer {
    let types = &model.types;
    let ty = CType::Named(name.clone());
    let is_for_calls = matches!(types.unalias(&ty), CType::Function(_))
        || types.is_function_pointer(&ty)
        || name.starts_with("cl_api_")
        || name == DISPATCH_TABLE;
    match types.get(types.base(name)) {
        _ if is_for_calls && model.type_origins[name].since.is_none() => Layer::Extensions,
        Some(Definition::Vector(_)) => Layer::Functions,
        _ if is_for_calls => Layer::Functions,
        _ => Layer::Enums,
    }
}

/// A type moves to an earlier layer if something there needs it.
fn layers(model: &Model) -> BTreeMap<&str, Layer> {
    let types = &model.types;
    let mut layers: BTreeMap<&str, Layer> =
        types.named.keys().map(|name| (name.as_str(), own_layer(name, model))).collect();
    let core = model.functions.values().filter(|function| function.origin.extension.is_none());
    let parameters = core.flat_map(|function| function.signature.types()).flat_map(CType::names);
    let mut needed: Vec<(&str, Layer)> = parameters.map(|name| (name, Layer::Functions)).collect();
    let parts =
        |name: &str| types.get(name).into_iter().flat_map(Definition::parts).flat_map(CType::names);
    needed.extend(
        layers.iter().flat_map(|(name, &layer)| parts(name).map(move |part| (part, layer))),
    );
    while let Some((name, layer)) = needed.pop() {
        if let Some(own) = layers.get_mut(name).filter(|own| **own > layer) {
            *own = layer;
            needed.extend(parts(name).map(|part| (part, layer)));
        }
    }
    layers
}

fn shape(name: &str, definition: &Definition, types: &Types) -> Shape {
    // Every type that is left has a spelling.
    let spell = |ty: &CType| spell(ty, types).unwrap_or_default();
    let vector;
    let record = match definition {
        Definition::Alias(target) => return Shape::Alias(spell(target)),
        Definition::Struct(record) | Definition::Union(record) => record,
        Definition::Vector(array) => {
            let fields = vec![Field { name: "s".to_owned(), ty: array.clone(), align: None }];
            vector = Record { fields, ..Record::default() };
            &vector
        }
    };
    let mut fields = Vec::new();
    for Field { name, ty, align } in &record.fields {
        fields.extend(align.map(|align| RustField {
            name: format!("_align_{name}"),
            ty: format!("[{}; 0]", aligner(align).0),
            c_name: None,
        }));
        fields.push(RustField {
            name: lower_case_name(name),
            ty: spell(ty),
            c_name: Some(name.clone()),
        });
    }

    let holds =
        |test: &dyn Fn(&Definition) -> bool| types.holds(&CType::Named(name.to_owned()), &test);
    let has_union = holds(&|part| matches!(part, Definition::Union(_)));
    let has_callback =
        holds(&|part| part.parts().into_iter().any(|ty| types.is_function_pointer(ty)));
    let is_odd = holds(&|part| match part {
        Definition::Alias(ty) => *ty == CType::Named("_Bool".to_owned()),
        Definition::Struct(Record { fields, packed: None, align: None }) => {
            fields.iter().any(|field| field.ty == CType::Named("_Bool".to_owned()))
        }
        _ => true,
    });
    let may_grow = name == DISPATCH_TABLE;
    let is_union = matches!(definition, Definition::Union(_));
    let default = written_default(record, is_union, types);
    let derives = [
        ("Clone", true),
        ("Copy", true),
        ("Debug", !has_union),
        ("Default", default.is_none()),
        ("PartialEq", !has_union && !has_callback),
    ];
    Shape::Record(RustRecord {
        is_union,
        repr: match (record.packed, record.align) {
            (Some(packed), _) => format!("C, packed({packed})"),
            (_, Some(align)) => format!("C, align({align})"),
            _ => "C".to_owned(),
        },
        vector_align: match definition {
            Definition::Vector(array) => types.layout(array).map(|layout| layout.size),
            _ => None,
        },
        derives: derives
            .into_iter()
            .filter_map(|(name, applies)| applies.then_some(name))
            .collect(),
        default,
        may_grow,
        is_plain: !is_odd && !has_callback,
        fields,
    })
}

/// `Default` cannot be derived for a union, or for an array of more than 32 elements.
fn written_default(
    record: &Record,
    is_union: bool,
    types: &Types,
) -> Option<Vec<(String, String)>> {
    const DERIVED: &str = "Default::default()";
    fn zero(ty: &CType, types: &Types) -> String {
        let CType::Array(element, length) = types.unalias(ty) else { return DERIVED.to_owned() };
        match zero(&element, types) {
            element if element == DERIVED && length <= 32 => element,
            element => format!("[{element}; {length}]"),
        }
    }
    let own = |field: &Field| (lower_case_name(&field.name), zero(&field.ty, types));
    if is_union {
        let size = |field: &&Field| types.layout(&field.ty).map(|layout| layout.size);
        return Some(Vec::from_iter(record.fields.iter().max_by_key(size).map(own)));
    }
    let aligners = record.fields.iter().filter(|field| field.align.is_some());
    let aligners = aligners.map(|field| (format!("_align_{}", field.name), DERIVED.to_owned()));
    let fields = Vec::from_iter(record.fields.iter().map(own).chain(aligners));
    fields.iter().any(|(_, zero)| zero != DERIVED).then_some(fields)
}

/// Rust cannot align a field, so an empty array of this type stands before it.
fn aligner(align: usize) -> (String, TypeItem) {
    let record = RustRecord {
        is_union: false,
        repr: format!("C, align({align})"),
        vector_align: None,
        derives: vec!["Clone", "Copy", "Debug", "Default", "PartialEq"],
        default: None,
        may_grow: false,
        is_plain: false,
        fields: vec![RustField { name: "_unused".to_owned(), ty: "u8".to_owned(), c_name: None }],
    };
    let item =
        TypeItem { shape: Shape::Record(record), origin: Origin::default(), layer: Layer::Enums };
    (format!("Align{align}"), item)
}

/// The Rust spelling of a type, or why it has none. A pointer to what has none is a pointer to `c_void`.
pub(super) fn spell(ty: &CType, types: &Types) -> Result<String, String> {
    Ok(match ty {
        CType::Void => "c_void".to_owned(),
        CType::Named(name) if types.get(name).is_some() => name.clone(),
        CType::Named(name) => Scalar::named(name)
            .ok_or_else(|| format!("it needs `{name}`, which is skipped"))?
            .rust
            .to_owned(),
        CType::Pointer { to, .. } if types.is_function_pointer(ty) => {
            format!("Option<{}>", spell(to, types)?)
        }
        CType::Pointer { to, is_const } => {
            let to = spell(to, types).unwrap_or_else(|_| "c_void".to_owned());
            format!("*{} {to}", if *is_const { "const" } else { "mut" })
        }
        CType::Array(element, length) => format!("[{}; {length}]", spell(element, types)?),
        CType::Function(signature) => {
            let (parameters, result) = spell_signature(signature, types)?;
            let parameters: Vec<_> =
                parameters.iter().map(|(name, ty)| format!("{name}: {ty}")).collect();
            let result = result.map(|result| format!(" -> {result}")).unwrap_or_default();
            format!("unsafe extern \"{}\" fn({}){result}", abi(signature), parameters.join(", "))
        }
    })
}

/// `system` is the convention that `CL_API_CALL` and `CL_CALLBACK` stand for on every target.
pub(super) fn abi(signature: &Signature) -> &'static str {
    if signature.is_cdecl { "C" } else { "system" }
}

/// The name and type of each parameter, and the result.
type RustSignature = (Vec<(String, String)>, Option<String>);

pub(super) fn spell_signature(
    signature: &Signature,
    types: &Types,
) -> Result<RustSignature, String> {
    let parameters = signature.parameters.iter().enumerate().map(|(index, (name, ty))| {
        let name = if name.is_empty() { format!("arg{index}") } else { lower_case_name(name) };
        Ok((name, spell(ty, types)?))
    });
    let has_result = types.unalias(&signature.result) != CType::Void;
    let result = has_result.then(|| spell(&signature.result, types)).transpose()?;
    Ok((parameters.collect::<Result<_, String>>()?, result))
}
