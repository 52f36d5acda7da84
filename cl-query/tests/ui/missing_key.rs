use cl_query::prelude::*;

#[derive(ClInfo)]
struct Limits {
    name: String,
}

fn main() {}
