//! Prints warnings.

use std::io::{self, Write};

pub(super) fn warn(warnings: &[String]) {
    for warning in warnings {
        let _ = writeln!(io::stderr(), "warning: {warning}");
    }
}
