//! Spells a Rust number so that OpenCL C gives it the same type and value.

use std::fmt::{Debug, Display};
use std::str::FromStr;

/// The text of a macro's value. Anything but a number stays as it prints.
pub(super) fn spell<V: Display>(value: &V) -> String {
    let text = value.to_string();
    number::<V>(&text).unwrap_or(text)
}

/// `text` is how a `V` has printed, which for a number parses back to the same value.
fn number<V>(text: &str) -> Option<String> {
    #[cfg(feature = "half")]
    if is::<V, half::f16>() {
        return float::<f32>(text, "f");
    }
    if is::<V, f32>() {
        float::<f32>(text, "f")
    } else if is::<V, f64>() {
        float::<f64>(text, "")
    } else if is::<V, u32>() {
        Some(format!("{text}U"))
    } else if is::<V, u64>() {
        Some(format!("{text}UL"))
    } else if is::<V, i64>() {
        integer(text, "L")
    } else if is::<V, i8>()
        || is::<V, i16>()
        || is::<V, i32>()
        || is::<V, isize>()
        || is::<V, usize>()
        || is::<V, i128>()
        || is::<V, u128>()
    {
        // Digits alone can be pasted, as in `float##N`. C promotes narrow types to `int` anyway.
        integer(text, "")
    } else {
        None
    }
}

/// Whether `V` is `T`, or a reference to one.
fn is<V, T>() -> bool {
    [typeid::of::<T>(), typeid::of::<&T>(), typeid::of::<&&T>(), typeid::of::<&mut T>()]
        .contains(&typeid::of::<V>())
}

fn integer(text: &str, suffix: &str) -> Option<String> {
    let value: i128 = text.parse().ok()?;
    Some(match value {
        // C negates a literal, and the magnitude of a type's lowest value has a wider type.
        _ if value == i32::MIN.into() || value == i64::MIN.into() => {
            format!("({}{suffix} - 1)", value + 1)
        }
        ..0 => format!("({value}{suffix})"),
        _ if value > i64::MAX.into() => format!("{value}UL"),
        _ => format!("{value}{suffix}"),
    })
}

fn float<F: FromStr + Debug>(text: &str, suffix: &str) -> Option<String> {
    // `Debug` always prints a point or an exponent.
    let digits = format!("{:?}", text.parse::<F>().ok()?);
    Some(match digits.as_str() {
        // The product has the literal's type. A cast to `double` would not compile on a device without it.
        "inf" => format!("(INFINITY * 1.0{suffix})"),
        "-inf" => format!("(INFINITY * -1.0{suffix})"),
        "NaN" => format!("(NAN * 1.0{suffix})"),
        _ if digits.starts_with('-') => format!("({digits}{suffix})"),
        _ => digits + suffix,
    })
}
