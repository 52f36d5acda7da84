//! Which optional parts generated code has.

use proc_macro2::TokenStream;
use quote::quote;

/// A part that is `None` follows the Cargo feature of its name. A module has no features of its own.
#[derive(Clone, Copy)]
pub(crate) struct Features {
    pub serde: Option<bool>,
    pub num_traits: Option<bool>,
    /// If not, the C API has all that needs nothing from the linker.
    pub c_api_has_features: bool,
}

impl Features {
    pub(crate) const OF_A_CRATE: Self =
        Self { serde: None, num_traits: None, c_api_has_features: true };

    fn settled(self, feature: &str) -> Option<bool> {
        match feature {
            "serde" => self.serde,
            "num-traits" => self.num_traits,
            _ if self.c_api_has_features => None,
            other => Some(other != "link"),
        }
    }

    /// The condition for a part.
    pub(super) fn predicate(self, feature: &str) -> TokenStream {
        self.settled(feature).map_or(quote!(feature = #feature), |is_on| quote!(#is_on))
    }

    /// The implementations of a part that a macro writes. Rustdoc shows the condition of a block on them, but
    /// not that of the macro's call.
    pub(super) fn gated_call(self, feature: &str, call: TokenStream) -> TokenStream {
        match self.gate(feature) {
            Some(gate) => quote!(#gate const _: () = { #call };),
            None => call,
        }
    }

    /// The attribute for an item of a part.
    pub(super) fn gate(self, feature: &str) -> Option<TokenStream> {
        let predicate = self.predicate(feature);
        (self.settled(feature) != Some(true)).then(|| quote!(#[cfg(#predicate)]))
    }
}
