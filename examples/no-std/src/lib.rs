//! AMD's topology struct as a user would declare it: `no_std`, no `unsafe`, and cl-query under another name.

#![no_std]
#![forbid(unsafe_code)]

use info::prelude::*;

/// The kind of link that a device is on.
#[derive(Clone, Copy, Debug, PartialEq, FromInfo)]
pub enum Link {
    /// PCI Express.
    Pcie = 1,
}

/// `cl_device_topology_amd`.
#[derive(Clone, Copy, Debug, PartialEq, FromInfo)]
pub struct Topology {
    /// What the address is of.
    pub link: Link,
    _reserved: [u8; 17],
    /// The bus, the device and the function.
    pub address: [u8; 3],
}

/// AMD's queries.
#[derive(Debug, ClInfo)]
#[cl(key = DeviceInfo, accessors = AmdDevice)]
pub enum AmdInfo {
    /// Where the device is attached.
    #[cl(id = TopologyAmd)]
    Topology(Topology),
}

/// The derives also work by path.
pub mod without_prelude {
    use super::AmdDevice;

    /// Where a device is, if it is AMD's.
    #[derive(Debug, info::ClInfo)]
    #[cl(key = info::DeviceInfo)]
    pub struct Location {
        /// `None` on other vendors' devices.
        pub topology: Option<super::Topology>,
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_topology_is_read_from_a_device() {
        let recording = r#"{"format": "cl-recording", "version": 1, "platforms": [{"answers": {}, "devices": [
            {"answers": {"0x4037": {"hex": "010000000000000000000000000000000000000000c30201"}}}, {"answers": {}}]}]}"#;
        let recording: cl_recording::Recording = recording.parse().unwrap();
        let locations = recording
            .devices()
            .map(|device| super::without_prelude::Location::query(device).unwrap().topology);
        assert!(
            locations
                .map(|topology| topology.map(|topology| topology.address))
                .eq([Some([0xC3, 2, 1]), None])
        );
    }
}
