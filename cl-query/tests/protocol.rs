//! The size protocol: its cost, its special queries and its refusals. `cl-runtime` tests the buggy drivers.

mod common;

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::{Cell, RefCell};

use cl_query::*;
use common::{Fake, answering};

thread_local!(static ALLOCATIONS: Cell<usize> = const { Cell::new(0) });

struct Counting;

// SAFETY: every request goes to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: `GlobalAlloc` requires a layout whose size is not zero.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: `alloc` got this pointer from `System`, for this layout.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[cfg_attr(not(all(windows, target_env = "gnu")), global_allocator)]
#[allow(dead_code)]
static ALLOCATOR: Counting = Counting;

/// The driver calls and the allocations that it takes to get this answer.
fn cost<G: InfoGroup, T>(
    answer: &[u8],
    query: impl Fn(&dyn InfoSource<G>) -> Result<T, QueryError>,
) -> (usize, usize) {
    let calls = Cell::new(0);
    let object = Fake(|call: &mut Call<'_>| {
        calls.set(calls.get() + 1);
        call.reply(answer)
    });
    let before = ALLOCATIONS.get();
    query(&object).unwrap();
    (calls.get(), ALLOCATIONS.get() - before)
}

#[test]
#[cfg_attr(all(windows, target_env = "gnu"), ignore = "with MinGW, the counter itself allocates")]
fn common_queries_take_one_call_and_at_most_one_allocation() {
    assert_eq!(cost::<DeviceInfo, _>(&[1; 4], |device| device.max_compute_units()), (1, 0));
    assert_eq!(cost::<ProfilingInfo, _>(&[1; 8], |event| event.end()), (1, 0));
    assert_eq!(cost::<DeviceInfo, _>(b"A device\0", |device| device.name()), (1, 1));
    assert_eq!(cost::<DeviceInfo, _>(&[b'x'; 1000], |device| device.extensions()), (1, 1));
    assert_eq!(cost::<DeviceInfo, _>(&[1; 24], |device| device.max_work_item_sizes()), (1, 1));
    assert_eq!(cost::<DeviceInfo, _>(&[b'x'; 5000], |device| device.extensions()), (3, 2));
}

#[test]
fn answers_of_every_length_around_the_stack_buffers_come_whole() {
    for length in 0..1100 {
        let text: String = ('a'..='z').cycle().take(length).collect();
        let device = answering::<DeviceInfo>(&[
            (DeviceInfo::Name.raw(), text.as_bytes()),
            (0x4F00, text.as_bytes()),
        ]);
        assert_eq!(device.name().unwrap(), text);
        assert_eq!(
            DeviceInfo::from(0x4F00).query::<Vec<u16>>(&device).ok().map(|list| list.len()),
            (length % 2 == 0).then_some(length / 2)
        );
    }
}

#[derive(Clone, Copy, InfoKey)]
#[cl(group = ProgramInfo, crate = cl_query)]
struct AnyProgramKey(u32);

#[derive(Debug, ClInfo)]
#[cl(key = ProgramInfo, accessors = Reckless, crate = cl_query)]
enum RecklessInfo {
    // With a number and a C name, the compiler lets a contradiction pass.
    #[doc(alias = "CL_ADDRESSES")]
    #[cl(id = 0x1166)]
    Addresses(Vec<usize>),
    #[cl(id = 0x12BA, via = StringPointers)]
    Names(Vec<String>),
    #[doc(alias = "CL_BLOBS")]
    #[cl(id = 0x1164, via = Binaries)]
    Blobs(Vec<Option<Vec<u8>>>),
}

#[test]
fn no_declaration_sends_program_binaries_down_a_generic_path() {
    let keys = RefCell::new(Vec::new());
    let program: &dyn InfoSource<ProgramInfo> = &Fake(|call: &mut Call<'_>| {
        keys.borrow_mut().push(call.key());
        call.reply(&[0x41; 8])
    });
    let refusals = [
        program.addresses().map(drop),
        RecklessInfo::query(program, ProgramInfo::Binaries).map(drop),
        ProgramInfo::from(0x1166).query::<Vec<u8>>(program).map(drop),
        AnyProgramKey(0x1166).query::<u64>(program).map(drop),
        ProgramInfo::Binaries.query::<StringPointers>(program).map(drop),
    ];
    assert!(
        refusals.iter().all(|refusal| matches!(
            refusal,
            Err(QueryError::Refused { .. } | QueryError::WrongType { .. })
        )),
        "{refusals:?}"
    );
    assert_eq!(*keys.borrow(), [0_u32; 0]);
    assert!(
        matches!(program.names(), Err(QueryError::Refused { .. }))
            && matches!(program.blobs(), Err(QueryError::Refused { .. }))
    );
}

#[test]
fn pointers_are_followed_for_the_spirv_queries_only() {
    let pointers =
        [c"SPV_a", c"SPV_b"].map(|name| name.as_ptr().expose_provenance().to_ne_bytes()).concat();
    let device = answering::<DeviceInfo>(&[
        (0x12BA, &pointers),
        (0x12B9, &[0; 8]),
        (DeviceInfo::Platform.raw(), &[0x41; 8]),
    ]);
    assert_eq!(device.spirv_extensions_khr().unwrap(), ["SPV_a", "SPV_b"]);
    assert!(matches!(device.spirv_extended_instruction_sets(), Err(QueryError::Invalid { .. })));
    assert!(matches!(
        DeviceInfo::Platform.query::<StringPointers>(&device),
        Err(QueryError::Refused { .. })
    ));
    assert!(matches!(
        StringPointers::from_info(Answer::new(&pointers)),
        Err(DecodeError::Refused(_))
    ));
}

#[test]
fn where_the_buffer_chooses_the_length_it_is_offered_at_once() {
    // Like the drivers: one `size_t` for each that the buffer holds.
    let driver = Fake(|call: &mut Call<'_>| {
        let word = call.input_size().to_ne_bytes();
        call.reply(&word.repeat((call.size() / word.len()).max(1)))
    });
    let (device, kernel): (&dyn InfoSource<DeviceInfo>, &dyn InfoSource<KernelSubGroupInfo>) =
        (&driver, &driver);
    let word = size_of::<usize>();
    assert_eq!(device.global_free_memory_amd().unwrap(), [0, 0]);
    assert_eq!(kernel.local_size_for_sub_group_count(4).unwrap(), [word; 3]);
    assert_eq!(
        KernelSubGroupInfo::LocalSizeForSubGroupCount.query_with(kernel, &[4]),
        Ok([word; 2])
    );
    assert_eq!(kernel.sub_group_count_for_ndrange(&[8, 8]), Ok(2 * word));
    assert!(matches!(kernel.sub_group_count_for_ndrange(&[]), Err(QueryError::Refused { .. })));
}

#[test]
fn only_the_specification_s_statuses_mean_unsupported() {
    fn is_unsupported<K: InfoKey>(key: K, status: Status) -> bool {
        let error = key.query::<[u8; 4]>(&Fake(|_: &mut Call<'_>| status.raw())).unwrap_err();
        assert_eq!((error.status(), error.query().key()), (Some(status), key.raw()));
        error.is_unsupported()
    }
    assert!(
        is_unsupported(DeviceInfo::Name, Status::InvalidValue)
            && !is_unsupported(DeviceInfo::Name, Status::InvalidOperation)
    );
    assert!(is_unsupported(KernelSubGroupInfo::MaxNumSubGroups, Status::InvalidOperation));
    assert!(is_unsupported(MemInfo::DeviceAddressExt, Status::InvalidOperation));
    assert!(is_unsupported(CommandQueueInfo::Size, Status::InvalidCommandQueue));
    assert!(!is_unsupported(CommandQueueInfo::Device, Status::InvalidCommandQueue));
    for (resource, part, status) in [
        (
            MemInfo::D3d10ResourceKhr,
            ImageInfo::D3d10SubresourceKhr,
            Status::InvalidD3d10ResourceKhr,
        ),
        (
            MemInfo::D3d11ResourceKhr,
            ImageInfo::D3d11SubresourceKhr,
            Status::InvalidD3d11ResourceKhr,
        ),
        (
            MemInfo::Dx9MediaSurfaceInfoKhr,
            ImageInfo::Dx9MediaPlaneKhr,
            Status::InvalidDx9MediaSurfaceKhr,
        ),
        (MemInfo::Dx9ResourceIntel, ImageInfo::Dx9PlaneIntel, Status::InvalidDx9ResourceIntel),
    ] {
        assert!(is_unsupported(resource, status) && is_unsupported(part, status));
        assert!(!is_unsupported(DeviceInfo::Name, status));
    }
}
