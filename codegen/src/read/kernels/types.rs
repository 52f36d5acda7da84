//! Collects the types that kernels' arguments use, with the compiler's layouts.

#![allow(non_upper_case_globals)] // libclang's names, used as patterns.

use std::collections::HashMap;

use clang_sys::*;

use super::bundle::Bundle;
use super::comments::Comments;
use super::model::{Data, Declaration, Doc, Enumerator, Member, Number, Shape};
use super::unit::Unit;
use crate::error::{Error, Location};
use crate::read::c_type::CType;
use crate::read::declarations::{Definition, Field, Layout, Record, Types};
use crate::read::libclang::{Cursor, Type};
use crate::read::syntax::bare;
use crate::read::weight::{self, Scales};

const AS_WIDE_AS_AN_ADDRESS: [&str; 8] = [
    "size_t",
    "ptrdiff_t",
    "intptr_t",
    "uintptr_t",
    "atomic_size_t",
    "atomic_ptrdiff_t",
    "atomic_intptr_t",
    "atomic_uintptr_t",
];
/// Rust's greatest alignment. A type of this size also fits every host.
const MAX_BYTES: usize = 1 << 29;

pub(super) enum Failure {
    /// With the reason why Rust has no such type.
    Inexpressible(String),
    Limit(Error),
}

type Collected<T> = Result<T, Failure>;

/// The argument, field or typedef that has a type.
pub(super) struct Use<'a> {
    pub cursor: Cursor<'a>,
    /// For messages.
    subject: String,
    /// For a type that has no name of its own.
    type_name: String,
}

impl<'a> Use<'a> {
    pub(super) fn new(owner: String, cursor: Cursor<'a>, role: &str) -> Self {
        let name = cursor.name();
        Self {
            cursor,
            subject: format!("the {role} `{name}` of `{owner}`"),
            type_name: format!("{owner}_{name}"),
        }
    }

    pub(super) fn inexpressible(&self, ty: Type<'_>) -> Failure {
        let name = ty.name().replace("__private ", "").replace("__global ", "");
        Failure::Inexpressible(format!(
            "Rust has no type for `{name}`, which {} uses",
            self.subject
        ))
    }
}

pub(super) struct Collector<'a> {
    unit: &'a Unit,
    bundle: &'a Bundle,
    comments: HashMap<&'a str, Comments<'a>>,
    indices: HashMap<Cursor<'a>, usize>,
    pub declarations: Vec<Declaration>,
    pub shortfalls: Vec<String>,
    /// What each declaration holds, under its index, for the scales.
    outlines: Types,
    scales: Scales,
}

impl<'a> Collector<'a> {
    pub(super) fn new(unit: &'a Unit, bundle: &'a Bundle) -> Self {
        let texts = bundle.sources.iter().chain(&bundle.headers);
        Self {
            unit,
            bundle,
            comments: texts.map(|text| (text.name.as_str(), Comments::new(&text.text))).collect(),
            indices: HashMap::new(),
            declarations: Vec::new(),
            shortfalls: Vec::new(),
            outlines: Types::default(),
            scales: Scales::default(),
        }
    }

    pub(super) fn location(&self, cursor: Cursor<'a>) -> Location {
        let (file, line) = cursor.location();
        self.unit.locate(self.bundle, &file, line).unwrap_or(Location { file: file.into(), line })
    }

    /// A comment that starts before the name of `earlier` belongs to that.
    pub(super) fn doc(&self, cursor: Cursor<'a>, earlier: Option<Cursor<'a>>) -> Doc {
        let (file, _) = cursor.location();
        let comments = self.unit.name(&file).and_then(|name| self.comments.get(name.as_str()));
        let earliest =
            earlier.filter(|earlier| earlier.location().0 == file).map_or(0, Cursor::offset);
        let is_in_list = matches!(cursor.kind(), CXCursor_ParmDecl | CXCursor_EnumConstantDecl);
        comments
            .map(|comments| comments.about(cursor.offset(), earliest, is_in_list))
            .unwrap_or_default()
    }

    pub(super) fn data(&mut self, ty: Type<'a>, used: &Use<'a>, depth: usize) -> Collected<Data> {
        weight::check_depth(depth)
            .map_err(|limit| self.limit(used.cursor, &used.subject, &limit))?;
        let ty = bare(ty);
        match ty.kind() {
            CXType_Typedef => self.typedef(ty, used, depth),
            CXType_Record | CXType_Enum => self.tagged(ty, used, depth),
            CXType_ConstantArray | CXType_IncompleteArray => {
                let length = ty.length().ok_or_else(|| used.inexpressible(ty))?;
                let element = self.data(ty.element(), used, depth + 1)?;
                // Only now, since the scales have accepted the element.
                ty.size()
                    .filter(|size| *size <= MAX_BYTES)
                    .ok_or_else(|| used.inexpressible(ty))?;
                Ok(Data::Array(Box::new(element), length))
            }
            CXType_Pointer => {
                self.warn_of_width(used, "a pointer");
                Ok(Data::Address)
            }
            CXType_Unexposed if ty.canonical().kind() != CXType_Unexposed => {
                self.data(ty.canonical(), used, depth + 1)
            }
            kind => {
                let number = number(ty).ok_or_else(|| used.inexpressible(ty))?;
                Ok(match kind {
                    CXType_Bool => Data::HeldAs(number, "bool".to_owned()),
                    CXType_Atomic => Data::HeldAs(number, format!("atomic_{number}")),
                    _ => Data::Number(number),
                })
            }
        }
    }

    fn typedef(&mut self, ty: Type<'a>, used: &Use<'a>, depth: usize) -> Collected<Data> {
        let cursor = ty.declaration();
        let name = cursor.name();
        let is_built_in = self.unit.name(&cursor.location().0).is_none();
        match number(ty) {
            Some(number) if number.to_string() == name => return Ok(Data::Number(number)),
            Some(number) if is_built_in => {
                if AS_WIDE_AS_AN_ADDRESS.contains(&name.as_str()) {
                    self.warn_of_width(used, &format!("`{name}`"));
                }
                return Ok(Data::HeldAs(number, name));
            }
            None if is_built_in => return Err(used.inexpressible(ty)),
            _ => {}
        }
        if let Some(&index) = self.indices.get(&cursor) {
            return Ok(Data::Declared(index, Some(name)));
        }
        let inner = Use {
            cursor,
            subject: format!("the typedef `{name}`"),
            type_name: format!("{name}_target"),
        };
        let target = self.data(cursor.typedef_target(), &inner, depth + 1)?;
        let doc = self.doc(cursor, None);
        let realigned = self.realigned(&target, ty);
        let index = match target {
            // As in `typedef struct Body { … } Body;`.
            Data::Declared(index, _) if self.declarations[index].name == name => {
                let named = &mut self.declarations[index];
                if named.doc.is_empty() {
                    named.doc = doc;
                }
                if let Some(shape) = realigned {
                    named.shape = shape;
                }
                self.indices.insert(cursor, index);
                index
            }
            target => {
                self.weigh(cursor, &name, &[&target])?;
                let shape = realigned.unwrap_or(Shape::Alias(target));
                self.declare(cursor, Declaration { name: name.clone(), doc, shape })
            }
        };
        Ok(Data::Declared(index, Some(name)))
    }

    /// The struct `target` with the alignment of its typedef, if an attribute after that name has changed it.
    fn realigned(&self, target: &Data, typedef: Type<'a>) -> Option<Shape> {
        let Data::Declared(index, _) = target else { return None };
        let Shape::Record { layout, members, is_union } = &self.declarations[*index].shape else {
            return None;
        };
        // The attribute does not round the size up, as Rust would.
        let align = typedef
            .align()
            .filter(|align| *align != layout.align && layout.size.is_multiple_of(*align))?;
        Some(Shape::Record {
            layout: Layout { align, ..*layout },
            members: members.clone(),
            is_union: *is_union,
        })
    }

    /// A struct, a union or an enum.
    fn tagged(&mut self, ty: Type<'a>, used: &Use<'a>, depth: usize) -> Collected<Data> {
        let cursor = ty.declaration();
        // That is `struct tag`, or a typedef's name, or a description in parentheses.
        let spelling = Some(cursor.ty().name()).filter(|it| !it.contains(['(', ':']));
        let own_name = spelling.as_deref().and_then(|spelling| spelling.rsplit(' ').next());
        let name = own_name.unwrap_or(&used.type_name).to_owned();
        // A tag that a kernel's parameters declare is out of scope after that kernel.
        let spelling = spelling.filter(|_| cursor.parent().kind() != CXCursor_FunctionDecl);
        if let Some(&index) = self.indices.get(&cursor) {
            return Ok(Data::Declared(index, spelling));
        }
        let shape = if ty.kind() == CXType_Enum {
            self.enumeration(cursor)
        } else {
            self.record(cursor, &name, depth)?
        };
        let shape = shape.ok_or_else(|| used.inexpressible(ty))?;
        let index = self.declare(cursor, Declaration { name, doc: self.doc(cursor, None), shape });
        Ok(Data::Declared(index, spelling))
    }

    fn enumeration(&self, cursor: Cursor<'a>) -> Option<Shape> {
        let integer = number(cursor.enum_type())?;
        let is_unsigned = integer.scalar.starts_with('u');
        let members =
            cursor.children().into_iter().filter(|it| it.kind() == CXCursor_EnumConstantDecl);
        let enumerator = |member: Cursor<'a>| Enumerator {
            name: member.name(),
            doc: self.doc(member, Some(cursor)),
            value: if is_unsigned { member.unsigned_value() } else { member.signed_value() },
        };
        Some(Shape::Enum(integer, members.map(enumerator).collect()))
    }

    /// `None` if it has no definition, or no size that Rust can use.
    fn record(&mut self, cursor: Cursor<'a>, name: &str, depth: usize) -> Collected<Option<Shape>> {
        let mut paths = Vec::new();
        flatten(cursor.ty(), &[], &mut paths);
        let mut members = Vec::new();
        for &field in paths.iter().filter_map(|path| path.last()) {
            let data =
                self.data(field.ty(), &Use::new(name.to_owned(), field, "field"), depth + 1)?;
            members.push(Member {
                name: field.name(),
                doc: self.doc(field, Some(cursor)),
                data,
                offset: 0,
            });
        }
        // libclang walks all that a struct holds for each offset, so the limits come first.
        self.weigh(cursor, name, &Vec::from_iter(members.iter().map(|member| &member.data)))?;
        for (member, path) in members.iter_mut().zip(paths) {
            let bits: Option<usize> = path.iter().map(|field| field.bit_offset()).sum();
            let Some(bits) = bits else { return Ok(None) };
            member.offset = bits / 8;
        }
        let size = cursor.ty().size().filter(|size| (1..=MAX_BYTES).contains(size));
        let is_union = cursor.kind() == CXCursor_UnionDecl;
        let layout = size.zip(cursor.ty().align()).map(|(size, align)| Layout { size, align });
        Ok(layout.map(|layout| Shape::Record { layout, members, is_union }))
    }

    fn declare(&mut self, cursor: Cursor<'a>, declaration: Declaration) -> usize {
        let index = self.declarations.len();
        let field =
            |member: &Member| Field { name: String::new(), ty: outline(&member.data), align: None };
        let outline = match &declaration.shape {
            Shape::Alias(target) => Definition::Alias(outline(target)),
            Shape::Enum(..) => Definition::Alias(CType::Void),
            Shape::Record { members, .. } => Definition::Struct(Record {
                fields: members.iter().map(field).collect(),
                ..Record::default()
            }),
        };
        self.outlines.named.insert(index.to_string(), outline);
        self.indices.insert(cursor, index);
        self.declarations.push(declaration);
        index
    }

    fn weigh(&mut self, cursor: Cursor<'a>, name: &str, parts: &[&Data]) -> Collected<()> {
        let parts: Vec<CType> = parts.iter().map(|data| outline(data)).collect();
        let checked = self.scales.check(&Vec::from_iter(&parts), &self.outlines);
        checked.map_err(|limit| self.limit(cursor, name, &limit))
    }

    fn limit(&self, cursor: Cursor<'a>, subject: &str, limit: &str) -> Failure {
        Failure::Limit(Error::at(&self.location(cursor), format_args!("{subject} {limit}")))
    }

    fn warn_of_width(&mut self, used: &Use<'a>, what: &str) {
        self.shortfalls.push(format!(
            "{}: {} uses {what}, whose width depends on the device; the bindings suit only 64-bit devices",
            self.location(used.cursor),
            used.subject
        ));
    }
}

fn outline(data: &Data) -> CType {
    match data {
        Data::Declared(index, _) => CType::Named(index.to_string()),
        Data::Array(element, length) => CType::Array(Box::new(outline(element)), *length),
        _ => CType::Void,
    }
}

/// Lists each named field, after the anonymous members that it is in.
fn flatten<'a>(record: Type<'a>, outer: &[Cursor<'a>], paths: &mut Vec<Vec<Cursor<'a>>>) {
    for field in record.fields() {
        let path = [outer, &[field]].concat();
        // Newer releases describe an anonymous member in parentheses.
        if field.name().is_empty() || field.name().contains('(') {
            flatten(field.ty().canonical(), &path, paths);
        } else {
            paths.push(path);
        }
    }
}

fn number(ty: Type<'_>) -> Option<Number> {
    let ty = ty.canonical();
    let scalar = match ty.kind() {
        CXType_Atomic => return number(ty.without_atomic()),
        CXType_ExtVector => {
            let lanes = ty.lanes().filter(|lanes| [2, 3, 4, 8, 16].contains(lanes))?;
            return number(ty.lane()).map(|lane| Number { lanes, ..lane });
        }
        CXType_Char_S | CXType_SChar => "char",
        CXType_Char_U | CXType_UChar | CXType_Bool => "uchar",
        CXType_Short => "short",
        CXType_UShort => "ushort",
        CXType_Int => "int",
        CXType_UInt => "uint",
        CXType_Long => "long",
        CXType_ULong => "ulong",
        CXType_Half => "half",
        CXType_Float => "float",
        CXType_Double => "double",
        _ => return None,
    };
    Some(Number { scalar, scalar_size: ty.size()?, lanes: 1 })
}
