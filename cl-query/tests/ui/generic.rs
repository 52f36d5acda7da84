use cl_query::prelude::*;

#[derive(FromInfo)]
struct Wrapper<T>(T);

fn main() {}
