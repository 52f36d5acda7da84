use cl_query::prelude::*;

#[derive(ClInfo)]
union Both {
    a: u32,
}

fn main() {}
