//! Collects the kernels from libclang's syntax tree.

#![allow(non_upper_case_globals)] // libclang's names, used as patterns.

use clang_sys::*;

use super::bundle::Bundle;
use super::model::{Access, AddressSpace, Declaration, Kernel, Parameter, ParameterKind, Pointer};
use super::types::{Collector, Failure, Use};
use super::unit::Unit;
use crate::error::{Error, Result};
use crate::read::declarations::MAX_NAMES;
use crate::read::libclang::{Cursor, Type};
use crate::read::syntax::bare;

pub(super) struct Found {
    pub kernels: Vec<Kernel>,
    pub types: Vec<Declaration>,
    pub shortfalls: Vec<String>,
}

pub(super) fn collect(unit: &Unit, bundle: &Bundle) -> Result<Found> {
    let mut collector = Collector::new(unit, bundle);
    let mut kernels = Vec::new();
    let mut previous = None;
    for cursor in unit.kernels()? {
        let (name, location) = (cursor.name(), collector.location(cursor));
        let mut doc = collector.doc(cursor, previous.replace(cursor));
        if doc.is_empty() && cursor.canonical().location() != cursor.location() {
            // A prototype may have it.
            doc = collector.doc(cursor.canonical(), None);
        }
        match parameters(&mut collector, cursor) {
            Ok(parameters) => kernels.push(Kernel { name, doc, parameters }),
            Err(Failure::Inexpressible(reason)) => {
                collector
                    .shortfalls
                    .push(format!("{location}: the kernel `{name}` is skipped, because {reason}"));
            }
            Err(Failure::Limit(error)) => return Err(error),
        }
        if kernels.len() + collector.declarations.len() > MAX_NAMES {
            let problem =
                format!("the sources declare more kernels and types than the limit of {MAX_NAMES}");
            return Err(Error::at(&collector.location(cursor), problem));
        }
    }
    Ok(Found { kernels, types: collector.declarations, shortfalls: collector.shortfalls })
}

fn parameters<'a>(
    collector: &mut Collector<'a>,
    kernel: Cursor<'a>,
) -> std::result::Result<Vec<Parameter>, Failure> {
    let mut cursors = kernel.children();
    cursors.retain(|child| child.kind() == CXCursor_ParmDecl);
    // In these, an array has become a pointer.
    let passed = kernel.ty().canonical().parameters();
    let parameter = |(cursor, passed): (Cursor<'a>, Type<'a>)| {
        let kind = kind(collector, &Use::new(kernel.name(), cursor, "argument"), passed)?;
        Ok(Parameter { name: cursor.name(), doc: collector.doc(cursor, Some(kernel)), kind })
    };
    cursors.into_iter().zip(passed).map(parameter).collect()
}

fn kind<'a>(
    collector: &mut Collector<'a>,
    used: &Use<'a>,
    passed: Type<'a>,
) -> std::result::Result<ParameterKind, Failure> {
    Ok(match passed.kind() {
        CXType_Pointer => {
            let target = passed.pointee();
            let space = match target.address_space() {
                1 => AddressSpace::Global,
                2 => AddressSpace::Local,
                3 => AddressSpace::Constant,
                _ => return Err(used.inexpressible(passed)),
            };
            let is_void = target.kind() == CXType_Void;
            let to = (!is_void)
                .then(|| collector.data(spelled_pointee(used.cursor.ty()), used, 0))
                .transpose()?;
            ParameterKind::Pointer(Pointer {
                space,
                is_const: target.is_const(),
                is_volatile: target.is_volatile(),
                to,
            })
        }
        CXType_OCLImage1dRO..=CXType_OCLImage3dRW => {
            let spelling = passed.name();
            let name = spelling.split(' ').find(|word| word.starts_with("image"));
            ParameterKind::Image(access(&spelling), name.unwrap_or_default().to_owned())
        }
        CXType_Pipe => {
            // The host needs a packet's size. libclang has no function for its type.
            let packet =
                used.cursor.children().into_iter().find(|child| child.kind() == CXCursor_TypeRef);
            let packet = packet.map(Cursor::ty).filter(|ty| ty.canonical().kind() != CXType_Pipe);
            let packet = packet.map(|ty| collector.data(ty, used, 0)).transpose()?;
            ParameterKind::Pipe(access(&passed.name()), packet)
        }
        CXType_OCLSampler => ParameterKind::Sampler,
        CXType_OCLQueue => ParameterKind::Queue,
        _ => ParameterKind::Value(collector.data(used.cursor.ty(), used, 0)?),
    })
}

/// What a pointer or an array parameter points to, with its typedef.
fn spelled_pointee(mut ty: Type<'_>) -> Type<'_> {
    loop {
        ty = match bare(ty).kind() {
            CXType_Typedef => bare(ty).declaration().typedef_target(),
            CXType_Pointer => return ty.pointee(),
            CXType_ConstantArray | CXType_IncompleteArray => return ty.element(),
            _ if ty.canonical().kind() == CXType_Pointer => return ty.canonical().pointee(),
            _ => return ty.canonical().element(),
        }
    }
}

fn access(spelling: &str) -> Access {
    let is_stated = |access: &Access| {
        spelling.split(' ').any(|word| word.trim_start_matches('_') == access.keyword())
    };
    [Access::WriteOnly, Access::ReadWrite].into_iter().find(is_stated).unwrap_or(Access::ReadOnly)
}
