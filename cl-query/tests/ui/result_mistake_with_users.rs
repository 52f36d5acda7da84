use cl_query::prelude::*;

#[derive(FromInfo)]
#[cl(packed = 3)]
struct Fan {
    speed: u32,
    heat: u8,
}

#[derive(ClInfo)]
#[cl(key = DeviceInfo, accessors = Acme)]
enum AcmeInfo {
    #[cl(id = 0x4F00)]
    Fans(Vec<Fan>),
}

fn main() {}
