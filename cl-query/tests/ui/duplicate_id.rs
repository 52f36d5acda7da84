use cl_query::prelude::*;

#[derive(ClInfo)]
#[cl(key = DeviceInfo, accessors = Acme)]
enum AcmeInfo {
    #[cl(id = 0x4F00)]
    Clock(u32),
    #[cl(id = 20224)]
    Fan(u32),
}

fn main() {}
