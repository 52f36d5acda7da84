//! A derived type prints if its parts do. If they do not, only an attempt to print it is an error.

use proc_macro2::TokenStream;
use quote::quote;

/// A `where` clause. With the binder, a bound that does not hold leaves the impl unused instead of being an error.
pub(crate) fn if_printable(parts: &[&TokenStream], support: &TokenStream) -> TokenStream {
    quote!(where #(for<'__a> #parts: #support::ToValue),*)
}
