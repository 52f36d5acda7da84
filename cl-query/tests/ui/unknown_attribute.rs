use cl_query::prelude::*;

#[derive(ClInfo)]
#[cl(key = DeviceInfo, accessors = Acme)]
enum AcmeInfo {
    #[cl(number = 0x4F00)]
    Clock(u32),
}

fn main() {}
