use cl_query::prelude::*;

#[derive(ClInfo)]
#[cl(key = DeviceInfo)]
struct Limits {
    max_compute_units: u64,
}

fn main() {}
