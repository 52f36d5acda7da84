use cl_query::prelude::*;

#[derive(ClInfo)]
#[cl(key = DeviceInfo, accessors = Acme)]
enum AcmeInfo {
    #[cl(id = 0x1002)]
    Cores(u32),
    #[cl(id = MaxComputeUnits)]
    Units(u32),
}

fn main() {}
