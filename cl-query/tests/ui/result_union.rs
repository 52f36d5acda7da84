use cl_query::prelude::*;

#[derive(FromInfo)]
union Both {
    a: u32,
}

fn main() {}
