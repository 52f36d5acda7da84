//! A binding keeps its own result types, and none can contradict a key's C type.

mod common;

use std::num::NonZeroU32;
use std::time::Duration;

use cl_query::prelude::*;
use cl_query::{Answer, Binaries, Call, DecodeError, QueryError, Size, SpaceSeparated};
use common::{Fake, answering};

/// It has no formatting trait.
#[derive(PartialEq)]
struct Extension(String);

impl From<String> for Extension {
    fn from(name: String) -> Self {
        Self(name)
    }
}

#[derive(Debug, PartialEq, FromInfo)]
#[cl(via = String, with = |text: String| text.parse().map(Self))]
struct Revision(f32);

bitflags::bitflags! {
    #[derive(Debug, PartialEq, FromInfo)]
    struct Kinds: u64 {
        const CPU = 2;
    }
}

#[derive(PartialEq, ClInfo)]
#[cl(key = DeviceInfo, accessors = Own)]
enum Device {
    #[cl(via = u32, name = units)]
    MaxComputeUnits(NonZeroU32),
    #[cl(id = 0x4F00, via = u64, with = Duration::from_nanos)]
    HostTimer(Duration),
    #[cl(via = Vec<usize>, each, name = sizes)]
    MaxWorkItemSizes(Vec<u16>),
    #[cl(via = SpaceSeparated, each, name = own_extensions)]
    Extensions(Vec<Extension>),
    #[cl(name = revision)]
    DriverVersion(Revision),
    #[cl(name = kinds)]
    Type(Kinds),
}

#[test]
fn a_conversion_may_fail_or_apply_to_each_element() {
    let sizes = [4_usize, 8].map(usize::to_ne_bytes).concat();
    let timer = 7_u64.to_ne_bytes();
    let good = answering(&[
        (0x1002, &3_u32.to_ne_bytes()),
        (0x1005, &sizes),
        (0x1030, b"a b\0"),
        (0x102D, b"1.5\0"),
        (0x4F00, &timer),
    ]);
    assert_eq!(
        (good.units().unwrap().get(), good.sizes(), good.revision()),
        (3, Ok(vec![4, 8]), Ok(Revision(1.5)))
    );
    assert_eq!(good.host_timer(), Ok(Duration::from_nanos(7)));
    let extensions = ["a", "b"].map(|name| Extension(name.into())).into();
    assert!(Device::query(&good, DeviceInfo::Extensions) == Ok(Device::Extensions(extensions)));

    let bad =
        answering(&[(0x1002, &[0; 4]), (0x1005, &usize::MAX.to_ne_bytes()), (0x102D, b"x\0")]);
    assert!(matches!(
        (bad.units(), bad.sizes()),
        (Err(QueryError::Invalid { .. }), Err(QueryError::Invalid { .. }))
    ));
    assert_eq!(
        bad.revision().unwrap_err().to_string(),
        "CL_DRIVER_VERSION has an invalid answer: invalid float literal"
    );
    let undeclared = Device::query(&good, DeviceInfo::Name).err().unwrap();
    assert_eq!(undeclared.to_string(), "CL_DEVICE_NAME is not among the queries of Device");
}

#[test]
fn a_flag_set_keeps_unknown_bits() {
    let kinds = answering(&[(0x1000, &(2_u64 | 1 << 40).to_ne_bytes())]).kinds().unwrap();
    assert_eq!(
        (kinds.bits(), kinds.to_value().to_string()),
        (2 | 1 << 40, "CPU | 0x10000000000".into())
    );
}

#[test]
fn binaries_can_be_wrapped_converted_or_decoded_by_hand() {
    #[derive(FromInfo)]
    struct Wrapped(Binaries);
    #[derive(Debug, PartialEq, ClInfo)]
    #[cl(key = ProgramInfo)]
    enum Program {
        #[cl(via = Binaries)]
        Binaries(Vec<Vec<u8>>),
    }
    struct Count<const READS: bool>(usize);
    impl<const READS: bool> FromInfo for Count<READS> {
        const SIZE: Size = Size::Any;
        fn from_info(answer: Answer<'_>) -> Result<Self, DecodeError> {
            Ok(Self(if READS {
                Binaries::from_info(answer)?.0.len()
            } else {
                answer.bytes().len()
            }))
        }
    }

    let program = Fake(|call: &mut Call<'_>| {
        if call.key() == ProgramInfo::BinarySizes.raw() {
            return call.reply(&[1_usize, 0].map(usize::to_ne_bytes).concat());
        }
        // SAFETY: the first pointer is to the one byte that was reported.
        unsafe { call.value().cast::<*mut u8>().read().write(9) };
        call.report_size(call.size())
    });
    let key = ProgramInfo::Binaries;
    assert_eq!(key.query::<Wrapped>(&program).unwrap().0, Binaries(vec![Some(vec![9]), None]));
    assert_eq!(Program::query(&program, key), Ok(Program::Binaries(vec![vec![9], vec![]])));
    assert_eq!(key.query::<Count<true>>(&program).unwrap().0, 2);
    assert!(matches!(key.query::<Count<false>>(&program), Err(QueryError::Refused { .. })));
}

#[test]
fn a_type_that_contradicts_a_known_key_is_an_error() {
    #[derive(FromInfo)]
    struct Three(#[allow(dead_code)] [usize; 3]);
    #[derive(FromInfo)]
    struct Named {
        _version: u32,
        _name: [u8; 64],
    }
    fn fits<T: FromInfo>(key: DeviceInfo) -> bool {
        !matches!(key.query::<T>(&answering(&[])), Err(QueryError::WrongType { .. }))
    }
    use DeviceInfo::{
        ExtensionsWithVersion, GlobalMemSize, MaxComputeUnits, MaxWorkItemSizes, Name, Uuid,
    };
    let accepted = [
        fits::<Vec<u8>>(MaxWorkItemSizes),
        fits::<Three>(MaxWorkItemSizes),
        fits::<[u8; 4]>(MaxComputeUnits),
        fits::<u64>(MaxComputeUnits),
        fits::<Vec<Named>>(ExtensionsWithVersion),
        fits::<[u32; 4]>(Uuid),
        fits::<f32>(0x4F00.into()),
    ];
    let refused = [
        fits::<Vec<u16>>(MaxWorkItemSizes),
        fits::<f32>(MaxComputeUnits),
        fits::<String>(MaxComputeUnits),
        fits::<u32>(GlobalMemSize),
        fits::<u32>(Name),
        fits::<Vec<u32>>(ExtensionsWithVersion),
        fits::<String>(Uuid),
    ];
    assert_eq!((accepted, refused), ([true; 7], [false; 7]));
    let error = MaxComputeUnits.query::<f32>(&answering(&[])).unwrap_err();
    assert_eq!(
        error.to_string(),
        "CL_DEVICE_MAX_COMPUTE_UNITS returns `cl_uint`, which the result type contradicts"
    );
}
