//! What the examples share.

use std::process::ExitCode;

use cl_runtime::prelude::*;
use cl_runtime::{Device, Error, Selector};

pub(crate) type Outcome = Result<(), Box<dyn std::error::Error>>;

/// The exit status for a device that lacks a feature, which test runners take for "skipped".
const UNSUPPORTED: u8 = 77;

/// Runs an example on the device that the first argument, such as `gpu`, selects.
pub(crate) fn run(example: fn(&Device) -> Outcome) -> ExitCode {
    let on_device = || -> Outcome {
        let device = std::env::args().nth(1).unwrap_or_default().parse::<Selector>()?.first()?;
        println!("{}", device.display_name()?);
        example(&device)
    };
    let Err(error) = on_device() else { return ExitCode::SUCCESS };
    eprintln!("error: {error}");
    match error.downcast_ref() {
        Some(error) if Error::is_unsupported(error) => UNSUPPORTED.into(),
        _ => ExitCode::FAILURE,
    }
}

/// `None` if the driver measures no time.
#[allow(dead_code)]
pub(crate) fn if_timed<T>(outcome: Result<T, Error>) -> Result<Option<T>, Error> {
    match outcome {
        Err(Error::Labelled { cause, .. })
            if matches!(*cause, Error::ProfilingUnavailable { .. }) =>
        {
            Ok(None)
        }
        outcome => outcome.map(Some),
    }
}

/// Fails at the first element that differs.
pub(crate) fn verify<T: PartialEq + std::fmt::Debug>(
    found: &[T],
    expected: impl Fn(usize) -> T,
) -> Outcome {
    match found.iter().enumerate().find(|(index, element)| **element != expected(*index)) {
        Some((index, element)) => {
            Err(format!("element {index} is {element:?}, not {:?}", expected(index)).into())
        }
        None => Ok(()),
    }
}
