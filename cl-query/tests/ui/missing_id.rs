use cl_query::prelude::*;

#[derive(ClInfo)]
#[cl(key = DeviceInfo, accessors = Acme)]
enum AcmeInfo {
    Clock(u32),
}

fn main() {}
