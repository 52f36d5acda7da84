use cl_query::prelude::*;

struct Units;

#[derive(ClInfo)]
#[cl(key = DeviceInfo, accessors = Acme)]
enum Answers {
    #[cl(via = u32)]
    MaxComputeUnits(Units),
}

fn main() {}
