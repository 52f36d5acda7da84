use cl_query::prelude::*;

#[derive(ClInfo)]
#[cl(key = DeviceInfo)]
enum Answers {
    MaxWorkItemSizes(Vec<u32>),
}

fn main() {}
