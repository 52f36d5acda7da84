use cl_query::prelude::*;

#[derive(FromInfo)]
struct Units(f32);

#[derive(ClInfo)]
#[cl(key = DeviceInfo, accessors = Acme)]
enum Answers {
    #[cl(id = 0x1002)]
    Units(Units),
}

fn main() {}
