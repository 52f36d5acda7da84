//! Users' own queries, keys, result types and snapshots.

mod common;

use cl_query::prelude::*;
use cl_query::{Answer, Call, DecodeError, DeviceType, FixedSize, Layout, QueryError, Status};
use common::{Fake, answering};

mod acme {
    #![deny(missing_docs)]
    use cl_query::prelude::*;

    const FAN_KEY: u32 = 0x4F01;

    #[derive(Debug, PartialEq, ClInfo)]
    #[cl(key = DeviceInfo, accessors = AcmeDevice)]
    pub(crate) enum AcmeInfo {
        /// The clock.
        #[cl(id = 0x4F00, alias = clock_bytes as [u8; 4])]
        CoreClock(super::Megahertz),
        #[cl(id = FAN_KEY, name = fan)]
        FanState(super::Fan),
        #[cl(id = DeviceInfo::MaxComputeUnits)]
        Type(u32),
        #[cfg(any())]
        #[cl(id = 0x4F00)]
        Hidden(NoSuchType),
    }
}

use acme::{AcmeDevice, AcmeInfo};

#[derive(Clone, Copy, Debug, PartialEq, FromInfo)]
struct Megahertz(u32);

#[derive(Debug, PartialEq, FromInfo)]
struct Label(String);

#[derive(Debug, PartialEq, FromInfo)]
enum Fan {
    Off = 5,
    On,
}

#[derive(Debug, PartialEq, FromInfo)]
#[repr(i16)]
enum Open {
    Low = -1,
    #[cl(unknown)]
    Other(i16),
}

#[derive(Debug, PartialEq, FromInfo)]
struct Padded {
    small: u8,
    wide: u64,
    clocks: [Megahertz; 2],
    is_on: bool,
}

fn read<T: FromInfo>(bytes: &[u8]) -> Result<T, DecodeError> {
    T::from_info(Answer::new(bytes))
}

#[test]
fn an_enum_declares_queries_by_number_constant_or_key() {
    let device = answering(&[
        (0x4F00, &900_u32.to_ne_bytes()),
        (0x4F01, &7_u32.to_ne_bytes()),
        (0x1002, &3_u32.to_ne_bytes()),
    ]);
    assert_eq!(
        (device.core_clock(), device.clock_bytes()),
        (Ok(Megahertz(900)), Ok(900_u32.to_ne_bytes()))
    );
    assert_eq!(AcmeDevice::device_type(&device), Ok(3));
    assert_eq!(
        device.fan().unwrap_err().to_string(),
        "AcmeInfo::FanState has an invalid answer: Fan has no variant for 7"
    );
    assert_eq!(AcmeInfo::query(&device, DeviceInfo::MaxComputeUnits), Ok(AcmeInfo::Type(3)));
    assert_eq!(AcmeInfo::query(&device, 0x4F00.into()).unwrap().to_string(), "900");
    assert!(matches!(
        AcmeInfo::query(&device, DeviceInfo::Name),
        Err(QueryError::Undeclared { .. })
    ));
}

#[test]
fn result_types_are_read_as_c_lays_them_out() {
    assert_eq!(
        (read(b"text\0"), read(&6_u32.to_ne_bytes())),
        (Ok(Label("text".into())), Ok(Fan::On))
    );
    assert_eq!(
        read(&[-1_i16, 9].map(i16::to_ne_bytes).concat()),
        Ok(vec![Open::Low, Open::Other(9)])
    );

    #[repr(C)]
    struct InC(u8, u64, [u32; 2], u32);
    assert_eq!(Padded::LAYOUT, Layout::of::<InC>());
    let bytes = [
        &[1; align_of::<u64>()][..],
        &2_u64.to_ne_bytes(),
        &[3, 4, 9, 0xEE].map(u32::to_ne_bytes).concat(),
    ]
    .concat();
    // The last number is padding, which 32-bit x86 lacks.
    let bytes = &bytes[..size_of::<InC>()];
    let padded: Padded = read(bytes).unwrap();
    assert_eq!(
        padded,
        Padded { small: 1, wide: 2, clocks: [Megahertz(3), Megahertz(4)], is_on: true }
    );
    assert_eq!(padded.to_value().to_string(), "small: 1, wide: 2, clocks: 3, 4, is_on: true");
    assert_eq!(read::<Padded>(&bytes[1..]), Err(DecodeError::WrongSize));
}

#[derive(Clone, Copy, InfoKey)]
#[cl(group = "cl_widget_info")]
enum WidgetInfo {
    Weight = 0x1166,
}

#[derive(Debug, PartialEq, ClInfo)]
#[cl(key = WidgetInfo, accessors = Widget)]
enum WidgetValue {
    #[cl(id = Weight)]
    Weight(u8),
}

#[test]
fn a_key_type_of_one_s_own_starts_a_group() {
    let widget = answering::<WidgetInfo>(&[(0x1166, &[4])]);
    assert_eq!(
        (widget.weight(), WidgetValue::query(&widget, WidgetInfo::Weight)),
        (Ok(4), Ok(WidgetValue::Weight(4)))
    );
    assert_eq!(
        answering::<WidgetInfo>(&[]).weight().unwrap_err().query().group(),
        "cl_widget_info"
    );
}

#[derive(Debug, PartialEq, ClInfo)]
#[cl(key = DeviceInfo)]
struct Clocks {
    core_clock: Megahertz,
}

fn object(bytes: u64) -> u64 {
    bytes >> 20
}

#[derive(Debug, PartialEq, ClInfo)]
#[cl(key = DeviceInfo)]
struct Limits {
    name: String,
    #[cl(query = GlobalMemSize, with = object)]
    mebibytes: u64,
    warp_size_nv: Option<u32>,
    parent_device: Option<Option<cl_query::cl_device_id>>,
    #[cl(nested)]
    clocks: Option<Clocks>,
    #[cfg(any())]
    no_such_query: u8,
}

#[test]
fn a_snapshot_tolerates_an_unsupported_query_and_nothing_else() {
    let required: [(u32, &[u8]); 3] =
        [(0x102B, b"N\0"), (0x101F, &(5_u64 << 20).to_ne_bytes()), (0x1042, &[])];
    let with = |more: &[(u32, &[u8])]| Limits::query(&answering(&[more, &required].concat()));
    let plain = Limits {
        name: "N".into(),
        mebibytes: 5,
        warp_size_nv: None,
        parent_device: Some(None),
        clocks: None,
    };
    assert_eq!(with(&[]).as_ref(), Ok(&plain));
    let full = Limits {
        warp_size_nv: Some(32),
        clocks: Some(Clocks { core_clock: Megahertz(0) }),
        ..plain
    };
    assert_eq!(with(&[(0x4003, &32_u32.to_ne_bytes()), (0x4F00, &[0; 4])]), Ok(full));
    assert!(matches!(with(&[(0x4003, &[1])]), Err(QueryError::WrongSize { .. })));
    assert!(Limits::query(&answering(&[])).unwrap_err().is_unsupported());

    let failing =
        Fake(
            |call: &mut Call<'_>| {
                if call.key() == 0x4003 {
                    Status::OutOfResources.raw()
                } else {
                    call.reply(&[0; 8])
                }
            },
        );
    assert_eq!(Limits::query(&failing).unwrap_err().status(), Some(Status::OutOfResources));
}

#[test]
fn a_snapshot_may_span_the_groups_of_one_object() {
    #[derive(Debug, PartialEq, ClInfo)]
    #[cl(key = MemInfo, key = ImageInfo)]
    struct Picture {
        #[cl(query = Type, with = cl_query::MemObjectType::raw)]
        kind: u32,
        width: usize,
    }
    let image = Fake(|call: &mut Call<'_>| call.reply(&call.key().to_ne_bytes()));
    assert_eq!(Picture::query(&image), Ok(Picture { kind: 0x1100, width: 0x1114 }));
    assert_eq!(DeviceInfo::Type.query(&image), Ok(DeviceType::from(0x1000)));
}

#[test]
fn each_misuse_gives_one_error_at_the_right_place() {
    trybuild::TestCases::new().compile_fail("tests/ui/*.rs");
    for expected in std::fs::read_dir("tests/ui").unwrap().map(|entry| entry.unwrap().path()) {
        let errors = std::fs::read_to_string(&expected)
            .unwrap()
            .lines()
            .filter(|line| line.starts_with("error"))
            .count();
        assert_eq!(errors, usize::from(expected.extension().unwrap() == "stderr"), "{expected:?}");
    }
}
