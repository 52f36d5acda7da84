//! The `#[derive(ClInfo)]` declarations of the queries, and the ties between enums and `cl-query`.

use std::collections::BTreeMap;

use proc_macro2::TokenStream;
use quote::quote;

use super::layout::Source;
use super::{Emitter, Files, docs, ident, integer};
use crate::error::{Error, Result};
use crate::lock::Lock;
use crate::model::{Constant, Kind};
use crate::name::{Family, Member, snake_case};
use crate::result_type::{Resolver, ResultType};
use crate::table::is_identifier;

/// Whose enums the declarations use.
pub(crate) enum Home<'a> {
    /// `cl-query` itself, on `cl-enums`.
    ClQuery,
    /// A stand-alone crate. Keys of the groups in the lock go to the objects that `cl-query` knows.
    StandAlone(&'a Lock),
}

impl Emitter<'_> {
    pub(crate) fn accessor_files(&self, home: &Home<'_>) -> Result<Files> {
        let groups: Vec<&Family<'_>> =
            self.api.families.iter().filter(|family| family.group.kind == Kind::Query).collect();
        check_method_names(&groups)?;
        let mut files = Files::new();
        let mut root = Source::default();
        let modules =
            groups.iter().map(|family| (self.gate(family.is_beta()), ident(&family.module())));
        let (gates, modules): (Vec<_>, Vec<_>) = modules.unzip();
        let traits = groups.iter().map(|family| ident(&with_role(family, "Queries")));
        let values = groups.iter().map(|family| ident(&with_role(family, "Value")));
        let enums = match home {
            Home::ClQuery => quote!(
                use cl_enums::*;
            ),
            Home::StandAlone(_) => quote!(
                use super::*;
            ),
        };
        root.add(quote!(#enums use cl_query::__private::declarations::*;));
        root.add(quote!(mod results; #(#gates mod #modules;)*));
        root.add(quote!(#(#gates pub use self::#modules::#values;)*));
        root.add(quote! {
            /// The accessor traits, one for each info group.
            pub mod queries { #(#gates pub use super::#modules::#traits;)* }
        });
        if matches!(home, Home::ClQuery) {
            let keys = groups.iter().map(|family| ident(&family.rust));
            root.add(quote!(pub(crate) mod keys { #(#gates pub use cl_enums::#keys;)* }));
        }
        files.insert("mod.rs".into(), root.text()?);
        files.insert("results.rs".into(), self.results_file().text()?);
        for family in groups {
            files.insert(
                format!("{}.rs", family.module()),
                self.declaration_file(family, home)?.text()?,
            );
        }
        Ok(files)
    }

    fn results_file(&self) -> Source {
        let ties =
            self.api.families.iter().filter(|family| !family.group.kind.is_key()).map(|family| {
                let (gate, name, raw) =
                    (self.gate(family.is_beta()), ident(&family.rust), ident(family.repr.name()));
                let tie = ident(if family.group.kind == Kind::Flags {
                    "flags_result"
                } else {
                    "enum_result"
                });
                quote!(#gate #tie!(#name, #raw);)
            });
        let mut source = Source::default();
        source
            .add(quote!(
                use super::*;
            ))
            .add(quote!(#(#ties)*));
        source
    }

    fn declaration_file(&self, family: &Family<'_>, home: &Home<'_>) -> Result<Source> {
        let key = ident(&family.rust);
        let (accessors, value) = (with_role(family, "Queries"), ident(&with_role(family, "Value")));
        let function =
            family.group.row.function.as_ref().map(|function| format!(" They go to `{function}`."));
        let doc = docs::doc(&[
            &format!("The answer to a [`{key}`] key that is chosen at run time."),
            &format!(
                "[`{accessors}`] has one accessor for each key.{}",
                function.unwrap_or_default()
            ),
        ]);
        let accessors = ident(&accessors);
        let variants: Vec<_> =
            family.values().map(|names| self.variant(family, names)).collect::<Result<_>>()?;
        let shared = match home {
            Home::ClQuery => None,
            Home::StandAlone(lock) => {
                lock.group(&family.group.name).and_then(|group| group.rust.as_deref()).map(ident)
            }
        };
        let c_type = &family.group.name;

        let mut source = Source::default();
        source.add(quote!(
            use super::*;
        ));
        source.add(match shared {
            Some(shared) => quote!(info_key!(#key, cl_query::#shared);),
            None => quote!(info_group!(#key, #c_type);),
        });
        source.add(quote! {
            #doc
            #[derive(Clone, Debug, PartialEq, ClInfo)]
            #[cl(key = #key, accessors = #accessors, serialize)]
            #[non_exhaustive]
            pub enum #value {
                #(#variants,)*
                /// The bytes of an answer to any other key.
                #[cl(unknown)]
                Unknown(Vec<u8>),
            }
        });
        Ok(source)
    }

    fn variant(&self, family: &Family<'_>, names: &[Member<'_>]) -> Result<TokenStream> {
        let resolver = Resolver {
            api: self.api,
            types: self.types,
            tables: self.tables,
            structs_decode: self.structs_decode,
        };
        let (member, aliases) = (&names[0], &names[1..]);
        let ResultType { ty, via } = resolver.result(member)?;
        let (variant, id) = (ident(&member.rust), integer(member.value));
        let accessor = accessor_name(family, member);
        let name = (accessor != snake_case(&member.rust)).then(|| ident(&accessor)).into_iter();
        let (via, input) = (via.into_iter(), resolver.input(&member.constant.row)?.into_iter());

        let mut other_names = Vec::new();
        for alias in aliases {
            let name = ident(&accessor_name(family, alias));
            // Where Khronos has reused a value, each name keeps its own type.
            let own = resolver.result(alias)?;
            let differs = own.via.is_none() && own.ty.to_string() != ty.to_string();
            let own_type = differs.then_some(own.ty).into_iter();
            other_names.push(quote!(#name #(as #own_type)*));
        }
        let nicknames = names.iter().filter_map(|member| member.constant.row.alias.as_deref());
        other_names.extend(
            nicknames.map(|nickname| ident(&snake_case(nickname))).map(|name| quote!(#name)),
        );

        // Only a query that is gone under all its names is deprecated.
        let removed = names.iter().all(|member| member.constant.removed);
        let status = self.status(
            &Constant { removed, beta: member.constant.beta, ..Constant::default() },
            family.is_beta(),
        );
        let doc = docs::renamed(member.constant, "");
        Ok(quote! {
            #doc #status
            #[cl(id = #id #(, name = #name)*)]
            #(#[cl(via = #via)])*
            #(#[cl(input = #input)])*
            #(#[cl(alias = #other_names)])*
            #variant(#ty)
        })
    }
}

/// `DeviceInfo` gives `DeviceQueries`, and `SemaphoreInfoKhr` gives `SemaphoreQueriesKhr`.
fn with_role(family: &Family<'_>, role: &str) -> String {
    match family.rust.rsplit_once("Info") {
        Some((object, vendor)) => format!("{object}{role}{vendor}"),
        None => format!("{}{role}", family.rust),
    }
}

/// A name that Rust reserves takes its object's name first: `Type` gives `device_type`.
fn accessor_name(family: &Family<'_>, member: &Member<'_>) -> String {
    let name = member.constant.row.accessor.clone().unwrap_or_else(|| snake_case(&member.rust));
    if is_identifier(&name) {
        name
    } else {
        format!("{}_{name}", snake_case(&with_role(family, "")))
    }
}

/// A method that two traits give to one object could not be called.
fn check_method_names(families: &[&Family<'_>]) -> Result<()> {
    let mut taken = BTreeMap::new();
    for family in families {
        let object = family.group.row.object.as_ref().unwrap_or(&family.group.name);
        for member in &family.members {
            let (method, constant) = (accessor_name(family, member), member.constant);
            if let Some(other) = taken.insert((object, method.clone()), &constant.name) {
                let message = format!(
                    "{} and {other} would both give the method `{method}`; set `accessor` for one in a table",
                    constant.name
                );
                return Err(Error::at(&constant.place, message));
            }
        }
    }
    Ok(())
}
