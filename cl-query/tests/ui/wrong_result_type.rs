use cl_query::prelude::*;

struct Opaque;

#[derive(ClInfo)]
#[cl(key = DeviceInfo, accessors = Acme)]
enum AcmeInfo {
    #[cl(id = 1)]
    Clock(Opaque),
}

fn main() {}
