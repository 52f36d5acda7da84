//! Accessor names.

use quote::format_ident;
use syn::ext::IdentExt;
use syn::{Ident, Path};

/// `MaxComputeUnits` becomes `max_compute_units`. A name that Rust reserves takes its object's name
/// first, so `Type` under `DeviceInfo` becomes `device_type`.
pub(crate) fn accessor_name(query: &Ident, key: &Path) -> Ident {
    let name = snake_case(&query.unraw().to_string());
    let is_keyword = name.len() <= "continue".len()
        && (name == "gen" || syn::parse_str::<Ident>(&name).is_err());
    if !is_keyword {
        return Ident::new(&name, query.span());
    }
    let key =
        key.segments.last().map(|segment| segment.ident.unraw().to_string()).unwrap_or_default();
    format_ident!("{}_{}", snake_case(&key.replace("Info", "")), name, span = query.span())
}

/// A word starts at a capital that follows a small letter or a digit, or that ends a run of capitals.
fn snake_case(name: &str) -> String {
    let mut snake = String::with_capacity(name.len() * 2);
    let mut previous = '_';
    let mut letters = name.chars().peekable();
    while let Some(letter) = letters.next() {
        if letter.is_uppercase() {
            let starts_word =
                !previous.is_uppercase() || letters.peek().is_some_and(|next| next.is_lowercase());
            if starts_word && previous != '_' {
                snake.push('_');
            }
            snake.extend(letter.to_lowercase());
        } else {
            snake.push(letter);
        }
        previous = letter;
    }
    snake
}

#[cfg(test)]
mod tests {
    #[test]
    fn words_split_at_capitals() {
        let names = ["Image2dMaxWidth", "OpenclCVersion", "PCIBusId", "L2Size", "warp_size"];
        let expected =
            ["image2d_max_width", "opencl_c_version", "pci_bus_id", "l2_size", "warp_size"];
        assert_eq!(names.map(super::snake_case), expected);
    }
}
