use cl_query::prelude::*;

#[derive(ClInfo)]
#[cl(key = DeviceInfo, accessors = Acme)]
enum AcmeInfo {
    #[cl(id = 0x4F00, nmae = speed)]
    Clock(u32),
    #[cl(id = 0x4F01, name = heat)]
    Temperature(f32),
}

fn _user(device: &impl InfoSource<DeviceInfo>) -> Result<String, cl_query::QueryError> {
    fn generic(_: &impl Acme) {}
    generic(device);
    Ok(format!("{} {}", device.heat()?, AcmeInfo::query(device, DeviceInfo::Name)?))
}

fn main() {}
