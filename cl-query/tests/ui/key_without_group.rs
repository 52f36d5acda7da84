use cl_query::prelude::*;

#[derive(Clone, Copy, InfoKey)]
struct Key(u32);

fn main() {}
