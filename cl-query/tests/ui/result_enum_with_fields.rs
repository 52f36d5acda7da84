use cl_query::prelude::*;

#[derive(FromInfo)]
enum Fan {
    Off,
    On(u32),
}

fn main() {}
