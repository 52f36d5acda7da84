//! Collects the declarations from libclang's syntax tree.

#![allow(non_upper_case_globals)] // libclang's names, used as patterns.

use std::collections::HashMap;

use clang_sys::*;

use super::c_type::{CType, Scalar, Signature};
use super::declarations::{
    DISPATCH_TABLE, Declarations, Definition, Enumerator, Field, Layout, MAX_NAMES, Record, Site,
};
use super::libclang::{Cursor, Type};
use super::target::DataModel;
use super::weight::Scales;
use crate::text::is_word_character;

/// The reason why Rust cannot express a declaration.
type Supported<T> = Result<T, String>;

/// Where a declaration stands.
#[derive(Clone, Copy)]
pub(super) enum Source {
    /// In the stand-in for the system headers. Such types are not generated.
    System,
    Header(Site),
    /// In a file that a macro names in an `#include`.
    Unscanned,
}

/// Where a limit was passed, and which.
pub(super) type Refusal = (Option<Site>, String);

pub(super) fn collect<'a>(
    cursors: &[Cursor<'a>],
    model: DataModel,
    source: &dyn Fn(Cursor<'a>) -> Source,
) -> Result<Declarations, Refusal> {
    let mut collector = Collector {
        found: Declarations::default(),
        names: HashMap::new(),
        scales: Scales::default(),
        refusal: None,
        source,
    };
    collector.found.types.model = model;
    let own: Vec<Cursor<'a>> =
        cursors.iter().copied().filter(|c| !collector.is_system(*c)).collect();
    for &typedef in own.iter().filter(|cursor| cursor.kind() == CXCursor_TypedefDecl) {
        collector.name_by_typedef(typedef);
    }
    for cursor in own {
        collector.add(cursor);
    }
    collector.refusal.map_or(Ok(collector.found), Err)
}

struct Collector<'a, 's> {
    found: Declarations,
    /// The structs, unions and enums that do not go by their tag.
    names: HashMap<Cursor<'a>, String>,
    scales: Scales,
    refusal: Option<Refusal>,
    source: &'s dyn Fn(Cursor<'a>) -> Source,
}

fn tag(declaration: Cursor<'_>) -> Option<String> {
    Some(declaration.name()).filter(|tag| !tag.is_empty() && tag.chars().all(is_word_character))
}

pub(super) fn bare(ty: Type<'_>) -> Type<'_> {
    if ty.kind() == CXType_Elaborated { ty.without_keyword() } else { ty }
}

impl<'a> Collector<'a, '_> {
    fn is_system(&self, cursor: Cursor<'a>) -> bool {
        matches!((self.source)(cursor), Source::System)
    }

    fn given_name(&self, declaration: Cursor<'a>) -> Option<String> {
        self.names.get(&declaration).cloned()
    }

    fn name_of(&self, declaration: Cursor<'a>) -> Option<String> {
        self.given_name(declaration).or_else(|| tag(declaration))
    }

    /// `typedef struct _cl_x { … } cl_x;` declares the struct `cl_x`.
    fn name_by_typedef(&mut self, typedef: Cursor<'a>) {
        let target = bare(typedef.typedef_target());
        let declaration = target.declaration();
        if matches!(target.kind(), CXType_Record | CXType_Enum)
            && target.size().is_some()
            && !tag(declaration).is_some_and(|tag| tag.starts_with("cl_"))
            && self.given_name(declaration).is_none()
        {
            self.names.insert(declaration, typedef.name());
        }
    }

    fn note_site(&mut self, name: &str, cursor: Cursor<'a>) {
        if let Source::Header(site) = (self.source)(cursor) {
            self.found.sites.entry(name.to_owned()).or_insert(site);
        }
        if self.found.sites.len() > MAX_NAMES {
            self.refuse(
                cursor,
                format!("the headers declare more names than the limit of {MAX_NAMES}"),
            );
        }
    }

    fn refuse(&mut self, cursor: Cursor<'a>, problem: String) {
        let site = if let Source::Header(site) = (self.source)(cursor) { Some(site) } else { None };
        self.refusal.get_or_insert((site, problem));
    }

    /// Refuses the headers if what is made of `parts` is too large.
    fn weigh(&mut self, name: &str, cursor: Cursor<'a>, parts: &[&CType]) -> Supported<()> {
        let checked = self.scales.check(parts, &self.found.types);
        checked.inspect_err(|limit| self.refuse(cursor, format!("{name} {limit}")))
    }

    fn define(&mut self, name: String, cursor: Cursor<'a>, definition: Supported<Definition>) {
        self.note_site(&name, cursor);
        match definition {
            // C keeps tags and typedefs apart, and Rust does not.
            Ok(definition) if self.found.types.get(&name).is_some_and(|old| *old != definition) => {
                let reason = "a tag and a typedef of another type share this name".to_owned();
                self.found.types.named.remove(&name);
                self.found.unsupported_types.insert(name, reason);
            }
            Ok(definition) => drop(self.found.types.named.insert(name, definition)),
            Err(reason) => drop(self.found.unsupported_types.insert(name, reason)),
        }
    }

    fn add(&mut self, cursor: Cursor<'a>) {
        match cursor.kind() {
            _ if self.refusal.is_some() => {}
            CXCursor_TypedefDecl => {
                let (name, target) = (cursor.name(), self.c_type(cursor.typedef_target(), cursor));
                if target != Ok(CType::Named(name.clone())) && Scalar::named(&name).is_none() {
                    let target =
                        target.and_then(|ty| self.weigh(&name, cursor, &[&ty]).map(|()| ty));
                    self.define(name, cursor, target.map(Definition::Alias));
                }
            }
            CXCursor_StructDecl | CXCursor_UnionDecl if cursor.is_definition() => {
                if let Some(name) = self.name_of(cursor) {
                    let definition = self.record(cursor, &name);
                    self.define(name, cursor, definition);
                }
            }
            CXCursor_EnumDecl if cursor.is_definition() => self.add_enum(cursor),
            CXCursor_FunctionDecl => self.add_function(cursor),
            CXCursor_VarDecl => {
                self.note_site(&cursor.name(), cursor);
                self.found.unsupported_functions.insert(cursor.name(), "it is a variable".into());
            }
            _ => {}
        }
    }

    fn add_enum(&mut self, cursor: Cursor<'a>) {
        let (owner, integer) = (self.name_of(cursor), cursor.enum_type());
        let is_unsigned = integer.canonical().name().starts_with("unsigned");
        for member in cursor.children() {
            if member.kind() == CXCursor_EnumConstantDecl {
                let name = member.name();
                let value =
                    if is_unsigned { member.unsigned_value() } else { member.signed_value() };
                self.note_site(&name, member);
                self.found.enumerators.push(Enumerator { name, value, owner: owner.clone() });
            }
        }
        if let Some(name) = owner {
            let integer = match (integer.size(), is_unsigned) {
                (Some(8), true) => Ok(CType::Named("uint64_t".to_owned())),
                (Some(8), false) => Ok(CType::Named("int64_t".to_owned())),
                _ => self.c_type(integer, cursor),
            };
            self.define(name, cursor, integer.map(Definition::Alias));
        }
    }

    fn add_function(&mut self, cursor: Cursor<'a>) {
        let name = cursor.name();
        self.note_site(&name, cursor);
        let signature = if cursor.is_inline() || cursor.linkage() != CXLinkage_External {
            Err("the header defines it, so no library exports it".to_owned())
        } else {
            self.signature(cursor.ty(), cursor).and_then(|signature| {
                self.weigh(&name, cursor, &Vec::from_iter(signature.types()))?;
                Ok(signature)
            })
        };
        match signature {
            Ok(signature) => drop(self.found.functions.entry(name).or_insert(signature)),
            Err(reason) => drop(self.found.unsupported_functions.insert(name, reason)),
        }
    }

    /// `owner` is the declaration that spells the type: it has the names of a function's parameters.
    fn c_type(&self, ty: Type<'a>, owner: Cursor<'a>) -> Supported<CType> {
        let ty = bare(ty);
        Ok(match ty.kind() {
            CXType_Void => CType::Void,
            CXType_Typedef => {
                let typedef = ty.declaration();
                if self.is_system(typedef) && Scalar::named(&typedef.name()).is_none() {
                    return self.c_type(typedef.typedef_target(), typedef);
                }
                CType::Named(typedef.name())
            }
            CXType_Pointer => {
                let target = bare(ty.pointee());
                // A handle's struct is the driver's business, even where a header shows it.
                let is_handle = target.kind() == CXType_Record
                    && self.name_of(target.declaration()).is_none_or(|name| name.starts_with('_'));
                let to = if is_handle { CType::Void } else { self.c_type(target, owner)? };
                to.pointer(ty.pointee().is_const())
            }
            CXType_ConstantArray | CXType_IncompleteArray => {
                CType::Array(Box::new(self.c_type(ty.element(), owner)?), ty.length().unwrap_or(0))
            }
            CXType_FunctionProto | CXType_FunctionNoProto => {
                CType::Function(Box::new(self.signature(ty, owner)?))
            }
            CXType_Record if ty.size().is_none() => CType::Void,
            CXType_Record | CXType_Enum => match self.name_of(ty.declaration()) {
                Some(name) => CType::Named(name),
                None if ty.kind() == CXType_Enum => {
                    self.c_type(ty.declaration().enum_type(), owner)?
                }
                None => return Err("it uses a struct that has no name".to_owned()),
            },
            _ => {
                let name = ty.canonical().name().replace("const ", "").replace("volatile ", "");
                let scalar =
                    Scalar::named(&name).ok_or(format!("Rust has no type for `{name}`"))?;
                CType::Named(scalar.c.to_owned())
            }
        })
    }

    fn signature(&self, function: Type<'a>, owner: Cursor<'a>) -> Supported<Signature> {
        if function.canonical().kind() == CXType_FunctionProto && function.is_variadic() {
            return Err("it takes a variable number of arguments".to_owned());
        }
        let has_stdcall = self.found.types.model.has_stdcall;
        let is_cdecl = match function.convention() {
            CXCallingConv_C => has_stdcall,
            CXCallingConv_X86StdCall => false,
            _ => return Err("it has an unusual calling convention".to_owned()),
        };
        let types = function.parameters();
        let mut cursors = owner.children();
        cursors.retain(|child| child.kind() == CXCursor_ParmDecl);
        let parameters = types.iter().enumerate().map(|(index, &ty)| {
            let cursor = cursors.get(index).filter(|_| cursors.len() == types.len());
            let declared = self.c_type(ty, cursor.copied().unwrap_or(owner))?;
            // C passes arrays and functions as pointers.
            let passed = match self.found.types.unalias(&declared) {
                CType::Array(element, _) => element.pointer(ty.canonical().is_const()),
                CType::Function(_) => declared.pointer(false),
                _ => declared,
            };
            Ok((cursor.map(|cursor| cursor.name()).unwrap_or_default(), passed))
        });
        let parameters = parameters.collect::<Supported<_>>()?;
        Ok(Signature { parameters, result: self.c_type(function.result(), owner)?, is_cdecl })
    }

    fn record(&mut self, cursor: Cursor<'a>, name: &str) -> Supported<Definition> {
        let (ty, is_union) = (cursor.ty(), cursor.kind() == CXCursor_UnionDecl);
        let (size, align) = ty.size().zip(ty.align()).ok_or("it has no size")?;
        let members = ty.fields();
        // Each vector is a union of the array `s` and other names for the same elements.
        if let Some(&array) = members.first().filter(|first| is_union && first.name() == "s")
            && array.ty().kind() == CXType_ConstantArray
            && let Ok(vector) = self.c_type(array.ty(), array).map(Definition::Vector)
            && self
                .found
                .types
                .arrange(&vector)
                .is_some_and(|(own, _)| own == Layout { size, align })
            && size.is_power_of_two()
        {
            return Ok(vector);
        }
        let mut fields = Vec::new();
        for (index, &member) in members.iter().enumerate() {
            if member.is_bit_field() {
                return Err("it has a bit-field, whose layout depends on the compiler".to_owned());
            }
            fields.push(self.field(member, index, name)?);
        }
        for nested in cursor.children() {
            self.add(nested);
        }
        self.weigh(name, cursor, &Vec::from_iter(fields.iter().map(|field| &field.ty)))?;
        // libclang walks all that a struct holds for each offset, which is limited only for the types that we keep.
        if let Some(field) = fields.iter().find(|it| self.found.types.layout(&it.ty).is_none()) {
            return Err(format!("the type of its field `{}` is skipped", field.name));
        }
        let offsets: Vec<usize> = members.iter().map(|m| m.bit_offset().unwrap_or(0) / 8).collect();
        self.explain_layout(fields, is_union, Layout { size, align }, &offsets)
    }

    fn field(&mut self, member: Cursor<'a>, index: usize, parent: &str) -> Supported<Field> {
        let mut inner = bare(member.ty());
        while inner.kind() == CXType_ConstantArray {
            inner = bare(inner.element());
        }
        let (declaration, own_name) = (inner.declaration(), tag(member));
        let name = own_name.clone().unwrap_or_else(|| format!("anonymous{index}"));
        if inner.kind() == CXType_Record && self.name_of(declaration).is_none() {
            // Members of one type are names for one field, as in `cl_image_desc`. Two slots of the
            // dispatch table may hold a tag instead of their function.
            if let (None, CXCursor_UnionDecl) = (own_name, declaration.kind())
                && let [first, others @ ..] = inner.fields().as_slice()
                && !first.is_bit_field()
                && tag(*first).is_some()
                && (parent == DISPATCH_TABLE
                    || others.iter().all(|other| other.ty().name() == first.ty().name()))
            {
                return self.field(*first, index, parent);
            }
            self.names.insert(declaration, format!("{parent}_{name}"));
        }
        Ok(Field { name, ty: self.c_type(member.ty(), member)?, align: None })
    }

    /// Finds the packing or the alignments that produce the compiler's layout.
    fn explain_layout(
        &self,
        mut fields: Vec<Field>,
        is_union: bool,
        layout: Layout,
        offsets: &[usize],
    ) -> Supported<Definition> {
        let types = &self.found.types;
        let define = if is_union { Definition::Union } else { Definition::Struct };
        let fits = |record: &Definition| types.arrange(record) == Some((layout, offsets.to_vec()));
        let natural = Record { fields: fields.clone(), ..Record::default() };
        let packed = Record { packed: Some(layout.align), ..natural.clone() };
        let mut end = 0_usize;
        for (field, &offset) in fields.iter_mut().zip(offsets) {
            let own = types.layout(&field.ty).ok_or("it has no size")?;
            let mut alignments = (0..29).map(|power| own.align << power);
            let align = alignments.find(|align| is_union || end.next_multiple_of(*align) == offset);
            (field.align, end) = (align.filter(|align| *align > own.align), offset + own.size);
        }
        let aligned = Record { fields, packed: None, align: Some(layout.align) };
        let is_aligned = |definition: &Definition| match definition {
            Definition::Struct(record) | Definition::Union(record) => record.align.is_some(),
            other => matches!(other, Definition::Vector(_)),
        };
        // Rust forbids an aligned type in a packed one.
        let can_pack = !natural.fields.iter().any(|field| types.holds(&field.ty, &is_aligned));
        let candidates = [Some(natural), can_pack.then_some(packed), Some(aligned)];
        let found = candidates.into_iter().flatten().map(define).find(fits);
        let found = found.filter(|_| !offsets.is_empty());
        found.ok_or_else(|| "Rust has no `repr` with its layout".to_owned())
    }
}
