use cl_query::prelude::*;

#[derive(FromInfo)]
struct Board {
    number: u32,
    name: String,
}

fn main() {}
