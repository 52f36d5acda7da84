//! The argument info of a whole program, for another program that lacks it.

use std::collections::HashMap;

use cl_query::KernelQueries;

use crate::error::kinds::Result;
use crate::object::argument_info::ArgumentInfo;
use crate::object::program::Program;

impl Program {
    /// By kernel. It is empty for a kernel of which the driver has none.
    pub(super) fn all_argument_info(&self) -> Result<HashMap<String, Vec<ArgumentInfo>>> {
        if let Some(known) = self.handle.argument_info.get() {
            return Ok(known.clone());
        }
        let mut all = HashMap::new();
        for kernel in self.kernels()? {
            let arguments =
                (0..kernel.num_args()?).map(|index| ArgumentInfo::read(&kernel.arg(index)?));
            all.insert(
                kernel.function_name()?,
                arguments.collect::<Result<_>>().unwrap_or_default(),
            );
        }
        Ok(all)
    }
}
