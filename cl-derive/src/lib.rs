//! Derive macros for typed OpenCL queries. Use them through `cl-query` or `cl-runtime`.
//!
//! | Derive | Declares |
//! |---|---|
//! | [`ClInfo`] | Queries with their accessors, or a snapshot of several answers |
//! | [`FromInfo`] | A result type |
//! | [`InfoKey`] | A key type |
//! | [`Plain`] | A struct that buffers can hold |
//! | [`Arguments`] | A kernel's arguments, by name |
//! | [`Kernels`] | A program's kernels |
//!
//! They work by path, by name and through a prelude, also where the dependency is renamed. If your crate has them
//! only through another one, name that crate's re-export of either with `#[cl(crate = path)]`.

#![forbid(unsafe_code)]

mod arguments;
mod attributes;
mod conversion;
mod crate_path;
mod fields;
mod from_info;
mod kernels;
mod key;
mod names;
mod plain;
mod printing;
mod queries;
mod snapshot;

use proc_macro::TokenStream;
use syn::{Data, DeriveInput, Error};

use crate::attributes::Mistakes;

/// On an enum, declares queries. On a struct, makes a snapshot of several.
///
/// Each attribute goes in `#[cl(…)]`.
///
/// | Where | Attribute | Meaning |
/// |---|---|---|
/// | both | `key = Type` | The key type, such as `DeviceInfo`. A snapshot may name several. |
/// | enum | `accessors = Name` | A trait to generate, with one method for each variant. |
/// | enum | `serialize` | With the feature `serde`, the enum serialises as its answer does. |
/// | enum | `no_display` | Leaves `Display` for you to implement. |
/// | variant | `id = …` | The query: a number, a constant or a known key. By default, the key of the variant's name. |
/// | variant | `name = method` | Renames the accessor. |
/// | variant | `alias = method`, `alias = method as Type` | Adds another accessor for the query. |
/// | variant | `via = Type` | Decodes as `Type`, then converts with `From` or `TryFrom`. |
/// | variant | `with = function` | With `via`: converts with this function or closure, which may return a `Result`. |
/// | variant | `each` | With `via`: converts each element of the list. |
/// | variant | `input = usize`, `input = &[usize]` | The accessor takes a value for the driver. |
/// | variant | `unknown` | Holds the `Vec<u8>` that any undeclared key returns. |
/// | field | `query = Name` | The query, where the field is named otherwise. |
/// | field | `with = path` | Passes the answer through a function. |
/// | field | `nested` | The field is a snapshot itself. |
///
/// A snapshot's field calls the accessor of its name, whose trait must be in scope. A field of type
/// `Option` is `None` where the driver does not support the query; any other failure is an error.
///
/// ```
/// use cl_query::prelude::*;
///
/// #[derive(ClInfo)]
/// #[cl(key = DeviceInfo, accessors = AcmeDevice)]
/// enum AcmeInfo {
///     /// Core clock in MHz.
///     #[cl(id = 0x4F00)]
///     CoreClock(u32),
/// }
///
/// #[derive(ClInfo)]
/// #[cl(key = DeviceInfo)]
/// struct Summary {
///     name: String,
///     core_clock: Option<u32>,
/// }
///
/// # // SAFETY: `reply` writes within the buffer, and no answer holds a pointer.
/// # let device = unsafe { cl_query::FnSource::<DeviceInfo, _>::new(|call| match call.key() {
/// #     0x4F00 => call.reply(&900_u32.to_ne_bytes()),
/// #     _ => call.reply(b"Acme GPU\0"),
/// # }) };
/// assert_eq!(device.core_clock()?, 900);
/// let summary = Summary::query(&device)?;
/// assert_eq!((&*summary.name, summary.core_clock), ("Acme GPU", Some(900)));
/// # Ok::<(), cl_query::QueryError>(())
/// ```
#[proc_macro_derive(ClInfo, attributes(cl))]
pub fn cl_info(input: TokenStream) -> TokenStream {
    derive(input, |input, mistakes| match &input.data {
        Data::Enum(data) => queries::derive(input, data, mistakes),
        Data::Struct(data) => snapshot::derive(input, &data.fields, mistakes),
        Data::Union(data) => {
            let message = "`ClInfo` takes an enum, which declares queries, or a struct, which makes a snapshot";
            mistakes.at(data.union_token.span, message);
            snapshot::derive(input, &syn::Fields::Unit, mistakes)
        }
    })
}

/// Makes a newtype, a struct or an integer enum a result type.
///
/// - A newtype is read as its field. A `bitflags!` type is read as its bits, and keeps unknown ones.
/// - With `#[cl(via = Type)]`, any type is converted from `Type`. `with` and `each` are as for [`ClInfo`].
/// - A struct is read as C lays out its fields, whatever its own `repr`. `bool` stands for `cl_bool`.
///   Fields whose names start with `_` are not printed.
///   On the struct, `#[cl(packed = 1)]` and `#[cl(align = 16)]` stand for C's attributes, and `#[cl(union)]`
///   reads every field from the same bytes. A field may have `#[cl(align = 16)]` too.
/// - An enum is read as its `repr`, or as `u32`. A value without a variant is an error, unless one
///   variant is `#[cl(unknown)] Other(u32)`.
///
/// With `#[cl(display)]`, a value prints through the type's own `Display`.
///
/// ```
/// use cl_query::prelude::*;
///
/// #[derive(FromInfo)]
/// struct Fan {
///     is_on: bool,
///     speeds: [u16; 2],
/// }
///
/// # let answer = [&1_u32.to_ne_bytes()[..], &800_u16.to_ne_bytes(), &1200_u16.to_ne_bytes()].concat();
/// # // SAFETY: `reply` writes within the buffer, and no answer holds a pointer.
/// # let device = unsafe { cl_query::FnSource::<DeviceInfo, _>::new(|call| call.reply(&answer)) };
/// let fan: Fan = DeviceInfo::from(0x4F01).query(&device)?;
/// assert_eq!((fan.is_on, fan.speeds), (true, [800, 1200]));
/// # Ok::<(), cl_query::QueryError>(())
/// ```
#[proc_macro_derive(FromInfo, attributes(cl))]
pub fn from_info(input: TokenStream) -> TokenStream {
    derive(input, from_info::derive)
}

/// Makes a fieldless enum, or a newtype around `u32`, a key type.
///
/// `#[cl(group = DeviceInfo)]` sends its keys to an existing group's function.
/// `#[cl(group = "cl_widget_info")]` starts a group of its own, for which you implement `InfoSource`.
///
/// ```
/// use cl_query::prelude::*;
///
/// #[derive(Clone, Copy, InfoKey)]
/// #[cl(group = DeviceInfo)]
/// enum AcmeKey {
///     CoreClock = 0x4F00,
/// }
///
/// # // SAFETY: `reply` writes within the buffer, and no answer holds a pointer.
/// # let device = unsafe { cl_query::FnSource::<DeviceInfo, _>::new(|call| call.reply(&900_u32.to_ne_bytes())) };
/// assert_eq!(AcmeKey::CoreClock.query(&device), Ok(900_u32));
/// ```
#[proc_macro_derive(InfoKey, attributes(cl))]
pub fn info_key(input: TokenStream) -> TokenStream {
    derive(input, key::derive)
}

/// Implements `cl_runtime::Plain` for a `#[repr(C)]` or `#[repr(transparent)]` struct of `Plain` fields.
///
/// Padding is a compile error, so fill each gap with a field whose name starts with `_`. A typed kernel checks the
/// fields by their names, and `#[cl(name = "…")]` gives a field's name in OpenCL C. The trait has an example.
#[proc_macro_derive(Plain, attributes(cl))]
pub fn plain(input: TokenStream) -> TokenStream {
    let expansion = syn::parse(input).and_then(|input| plain::derive(&input));
    expansion.unwrap_or_else(Error::into_compile_error).into()
}

/// Makes a struct the signature of a typed kernel. Its fields are the kernel's arguments, in their order.
///
/// A field has the type that a launch passes, such as `&'a Buffer<f32>`, `Local<u32>` or `f32`.
///
/// | Attribute on a field | Meaning |
/// |---|---|
/// | `name = "…"` | The argument's name in OpenCL C, where the field is named otherwise. |
/// | `read_only`, `write_only` | As `ReadOnly` and `WriteOnly` in a tuple. |
/// | `c_type = "…"` | The type of the value or of the elements in OpenCL C, so that `build_kernels` checks it in the only build. |
///
/// The module `cl_runtime::typed` has an example.
#[proc_macro_derive(Arguments, attributes(cl))]
pub fn arguments(input: TokenStream) -> TokenStream {
    let expansion = syn::parse(input).and_then(|input| arguments::derive(&input));
    expansion.unwrap_or_else(Error::into_compile_error).into()
}

/// Implements `cl_runtime::typed::KernelSet` for a struct of `TypedKernel`s.
///
/// Each field is the kernel of its name, or of the one in `#[cl(name = "…")]`. The module `cl_runtime::typed` has an
/// example.
#[proc_macro_derive(Kernels, attributes(cl))]
pub fn kernels(input: TokenStream) -> TokenStream {
    let expansion = syn::parse(input).and_then(|input| kernels::derive(&input));
    expansion.unwrap_or_else(Error::into_compile_error).into()
}

fn derive(
    input: TokenStream,
    expand: fn(&DeriveInput, &mut Mistakes) -> proc_macro2::TokenStream,
) -> TokenStream {
    let expansion = syn::parse(input).and_then(|input: DeriveInput| {
        if let Some(parameter) = input.generics.params.first() {
            return Err(Error::new_spanned(parameter, "an OpenCL info type cannot be generic"));
        }
        let mut mistakes = Mistakes::default();
        let items = expand(&input, &mut mistakes);
        Ok([mistakes.into_tokens(), items].into_iter().collect())
    });
    expansion.unwrap_or_else(Error::into_compile_error).into()
}
