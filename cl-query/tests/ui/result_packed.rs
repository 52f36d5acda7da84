use cl_query::prelude::*;

#[derive(FromInfo)]
#[repr(C, packed)]
struct Tight {
    a: u8,
    b: u32,
}

fn main() {}
