//! The first stage: headers and tables in, macro values and declarations out.

pub(crate) mod c_type;
pub(crate) mod declarations;
mod expansion;
pub(crate) mod header;
pub(crate) mod headers;
pub(crate) mod kernels;
pub(crate) mod libclang;
mod probe;
pub(crate) mod repr;
pub(crate) mod scan;
pub(crate) mod sources;
mod stand_ins;
mod syntax;
pub(crate) mod tables;
pub(crate) mod target;
mod unit;
pub(crate) mod weight;
