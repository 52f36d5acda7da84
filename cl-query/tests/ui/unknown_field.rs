use cl_query::prelude::*;

#[derive(ClInfo)]
#[cl(key = DeviceInfo)]
struct Limits {
    colour: u32,
}

fn main() {}
