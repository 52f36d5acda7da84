use cl_query::prelude::*;

#[derive(ClInfo)]
#[cl(key = DeviceInfo, accessors = Acme)]
enum AcmeInfo {
    #[cl(id = 0x1_0000_0000)]
    Clock(u32),
}

fn main() {}
