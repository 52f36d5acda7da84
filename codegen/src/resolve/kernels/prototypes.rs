//! Declares each kernel again, so that a compiler refuses a changed signature where there is no argument info.

use crate::read::kernels::model::{AddressSpace, Kernel, ParameterKind, Pointer};

pub(super) fn lines(kernels: &[Kernel]) -> Vec<String> {
    let prototype = |kernel: &Kernel| {
        let types: Option<Vec<String>> =
            kernel.parameters.iter().map(|it| spelling(&it.kind)).collect();
        let list = Some(types?.join(", ")).filter(|list| !list.is_empty());
        Some(format!("__kernel void {}({});", kernel.name, list.as_deref().unwrap_or("void")))
    };
    kernels.iter().filter_map(prototype).collect()
}

fn spelling(kind: &ParameterKind) -> Option<String> {
    match kind {
        ParameterKind::Value(data) => data.spelling(""),
        ParameterKind::Pointer(Pointer { space, is_const, is_volatile, to }) => {
            let space = match space {
                AddressSpace::Global => "__global",
                AddressSpace::Constant => "__constant",
                AddressSpace::Local => "__local",
            };
            let constness = if *is_const { " const" } else { "" };
            let volatility = if *is_volatile { " volatile" } else { "" };
            let pointer =
                to.as_ref().map_or(Some("void(*)".to_owned()), |data| data.spelling("(*)"))?;
            let pointer =
                pointer.strip_suffix("(*)").map_or(pointer.clone(), |target| format!("{target}*"));
            Some(format!("{space}{constness}{volatility} {pointer}"))
        }
        ParameterKind::Image(access, name) => Some(format!("__{} {name}", access.keyword())),
        ParameterKind::Sampler => Some("sampler_t".to_owned()),
        ParameterKind::Pipe(..) | ParameterKind::Queue => None,
    }
}
