//! Reads the names of a crate that was generated before crates had a lock.

use std::fs;
use std::path::Path;

use quote::ToTokens;
use syn::{Attribute, Expr, ImplItem, Item, Type};

use super::{Lock, PublishedGroup, PublishedMacro, PublishedName};
use crate::error::{Error, Result};
use crate::input::TextFile;
use crate::read::Value;
use crate::read::c_type::{CType, Scalar};
use crate::read::declarations::{Definition, Field, Record, Types};
use crate::read::repr::Repr;
use crate::read::tables::Kind;
use crate::text::is_generated;

impl Lock {
    /// `folder` holds the generated module, if there is one.
    pub(crate) fn from_sources(folder: &Path, built_in: &Self) -> Result<Self> {
        let mut lock = Self { is_inferred: true, ..Self::default() };
        let mut paths: Vec<_> = fs::read_dir(folder)
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.path())
            .collect();
        paths.retain(|path| path.extension().is_some_and(|end| end == "rs"));
        // The other files name the types.
        paths.sort_by_key(|path| !path.ends_with("types.rs"));
        for path in paths {
            let text = TextFile::read(&path)?.text;
            if is_generated(&text) {
                let read =
                    syn::parse_file(&text).and_then(|file| lock.add_file(file.items, built_in));
                read.map_err(|cause| Error::io("read the published names in", &path, cause))?;
            }
        }
        Ok(lock)
    }

    fn add_file(&mut self, items: Vec<Item>, built_in: &Self) -> syn::Result<()> {
        let is_call =
            |item: &Item, name| matches!(item, Item::Macro(call) if call.mac.path.is_ident(name));
        if let Some(Item::Macro(call)) =
            items.iter().find(|item| is_call(item, "c_enum") || is_call(item, "c_flags"))
        {
            let is_key = items.iter().any(|item| is_call(item, "key_facts"));
            let declared = call.mac.parse_body::<syn::File>()?.items;
            self.add_family(declared.iter().chain(&items), is_key, built_in);
            return Ok(());
        }
        for item in items {
            self.add_plain(&item);
        }
        Ok(())
    }

    fn repr(&self, name: &str) -> Option<Repr> {
        Repr::of(name, &Types(self.types.clone()))
    }

    fn add_plain(&mut self, item: &Item) -> Option<()> {
        let is_c = |name: &syn::Ident| name.to_string().to_lowercase().starts_with("cl_");
        match item {
            Item::Type(alias) if is_c(&alias.ident) => {
                self.types.insert(alias.ident.to_string(), Definition::Alias(c_type(&alias.ty)?));
            }
            Item::Struct(item) if is_c(&item.ident) => {
                let field = |field: &syn::Field| {
                    let rust = field.ident.as_ref()?.to_string();
                    let c_name = rust
                        .strip_suffix('_')
                        .filter(|stem| crate::resolve::names::lower_case_name(stem) == rust);
                    Some(Field {
                        name: c_name.unwrap_or(&rust).to_owned(),
                        ty: c_type(&field.ty)?,
                        align: None,
                    })
                };
                let fields = item.fields.iter().map(field).collect::<Option<_>>()?;
                self.types.insert(
                    item.ident.to_string(),
                    Definition::Struct(Record { fields, ..Record::default() }),
                );
            }
            Item::Const(constant) if is_c(&constant.ident) => {
                let ty = constant.ty.to_token_stream().to_string();
                let value = Value::Integer(integer(&constant.expr)?, self.repr(&ty)?);
                self.macros
                    .insert(constant.ident.to_string(), PublishedMacro { value, ty, plain: true });
            }
            _ => {}
        }
        Some(())
    }

    fn add_family<'a>(
        &mut self,
        mut items: impl Iterator<Item = &'a Item>,
        is_key: bool,
        built_in: &Self,
    ) -> Option<()> {
        // The Rust name, the C name, the value, and whether it is an alias.
        let mut members: Vec<(String, String, i128, bool)> = Vec::new();
        let (rust, attributes, raw, kind) = match items.next()? {
            Item::Enum(item) => {
                members.extend(item.variants.iter().filter_map(|variant| {
                    let value = integer(&variant.discriminant.as_ref()?.1)?;
                    Some((variant.ident.to_string(), c_name(&variant.attrs)?, value, false))
                }));
                let repr = item.attrs.iter().find(|attribute| attribute.path().is_ident("repr"))?;
                let raw = repr.meta.require_list().ok()?.tokens.to_string();
                (
                    item.ident.to_string(),
                    &item.attrs,
                    raw,
                    if is_key { Kind::Query } else { Kind::Enum },
                )
            }
            Item::Struct(item) => {
                let raw = item.fields.iter().next()?.ty.to_token_stream().to_string();
                (item.ident.to_string(), &item.attrs, raw, Kind::Flags)
            }
            _ => return None,
        };
        for item in items
            .filter_map(|item| if let Item::Impl(block) = item { Some(&block.items) } else { None })
            .flatten()
        {
            let ImplItem::Const(constant) = item else { continue };
            let (name, c_name) = (constant.ident.to_string(), c_name(&constant.attrs)?);
            let value = match &constant.expr {
                Expr::Path(path) => {
                    members
                        .iter()
                        .find(|member| {
                            path.path.segments.last().is_some_and(|last| last.ident == member.0)
                        })?
                        .2
                }
                flag => integer(flag)?,
            };
            // A second Rust name for one C name comes from a table, and will again.
            if members.iter().all(|member| member.1 != c_name) {
                members.push((name, c_name, value, members.iter().any(|member| member.2 == value)));
            }
        }

        let known: Vec<_> = built_in
            .groups
            .iter()
            .filter(|(_, group)| group.rust.as_ref() == Some(&rust))
            .collect();
        for (member, name, value, alias) in members {
            let home =
                known.iter().find(|(_, group)| group.names.contains_key(&name)).or(known.first());
            let (group, kind) = match home {
                Some((group, known)) => ((*group).clone(), known.kind),
                None => (c_name(attributes)?, kind),
            };
            let new = PublishedGroup {
                kind,
                repr: self.repr(&raw),
                rust: Some(rust.clone()),
                names: Default::default(),
            };
            let published =
                PublishedName { value, rust: Some(member), alias, ..PublishedName::default() };
            self.groups.entry(group).or_insert(new).names.insert(name, published);
        }
        Some(())
    }
}

/// The text of `#[doc(alias = "…")]`.
fn c_name(attributes: &[Attribute]) -> Option<String> {
    attributes.iter().find_map(|attribute| {
        let alias = attribute
            .parse_args::<syn::MetaNameValue>()
            .ok()
            .filter(|it| it.path.is_ident("alias"))?;
        Some(alias.value.to_token_stream().to_string().trim_matches('"').to_owned())
    })
}

fn integer(expression: &Expr) -> Option<i128> {
    match expression {
        Expr::Lit(syn::ExprLit { lit: syn::Lit::Int(literal), .. }) => literal.base10_parse().ok(),
        Expr::Unary(negated) => Some(-integer(&negated.expr)?),
        Expr::Binary(shift) => {
            integer(&shift.left)?.checked_shl(integer(&shift.right)?.try_into().ok()?)
        }
        Expr::Call(flag) => integer(flag.args.first()?),
        // `usize::MAX`.
        Expr::Path(_) => Some(u64::MAX.into()),
        _ => None,
    }
}

fn c_type(ty: &Type) -> Option<CType> {
    Some(match ty {
        Type::Ptr(pointer) => c_type(&pointer.elem)?
            .pointer(matches!(pointer.mutability, syn::PointerMutability::Const(_))),
        Type::Array(array) => {
            CType::Array(Box::new(c_type(&array.elem)?), integer(&array.len)?.try_into().ok()?)
        }
        _ => match ty.to_token_stream().to_string().replace(' ', "") {
            name if name == "c_void" => CType::Void,
            name => CType::Named(Scalar::named(&name).map_or(name, |scalar| scalar.c.to_owned())),
        },
    })
}
