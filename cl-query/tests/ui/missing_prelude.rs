use cl_query::{ClInfo, DeviceInfo};

#[derive(ClInfo)]
#[cl(key = DeviceInfo, accessors = Acme)]
enum AcmeInfo {
    #[cl(id = 0x4F00)]
    Clock(u32),
}

fn main() {}
