use cl_query::prelude::*;

#[derive(ClInfo)]
#[cl(key = DeviceInfo)]
struct Limits {
    parent_device: Option<cl_query::cl_device_id>,
}

fn main() {}
