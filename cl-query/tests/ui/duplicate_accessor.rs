use cl_query::prelude::*;

#[derive(ClInfo)]
#[cl(key = DeviceInfo, accessors = Acme)]
enum AcmeInfo {
    #[cl(id = 1)]
    Clock(u32),
    #[cl(id = 2, name = clock)]
    Fan(u32),
}

fn main() {}
