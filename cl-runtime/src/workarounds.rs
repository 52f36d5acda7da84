//! What we do about drivers' bugs. Each item names the driver, the symptom and its test, which is in
//! `tests/safety.rs` unless another file is given.

use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::command::{Commands, Region};
use crate::program::options;
use crate::{
    BuildReport, Context, Device, DeviceQueries, Error, Event, Image, KernelExecInfo,
    MemObjectType, PlatformId, PlatformQueries, Result, Status, queue,
};

/// Intel computes a pipe's size in 32 bits, after adding a packet and a header, and overflows its heap.
/// Test: `sizes_past_a_limit_are_refused`.
pub(crate) const MAX_PIPE_BYTES: u64 = 1 << 31;

/// Intel refuses to launch a kernel that has a list of USM, unless these are set too. Test: `shared.rs`.
pub(crate) const INDIRECT_USM: [KernelExecInfo; 3] = [
    KernelExecInfo::IndirectHostAccessIntel,
    KernelExecInfo::IndirectDeviceAccessIntel,
    KernelExecInfo::IndirectSharedAccessIntel,
];

/// The options of Clang whose value may be the next word.
const OPTIONS_WITH_A_VALUE: [&str; 12] = [
    "-D",
    "-I",
    "-U",
    "-x",
    "-include",
    "-imacros",
    "-isystem",
    "-iquote",
    "-idirafter",
    "-mllvm",
    "-Xclang",
    "-target-feature",
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Driver {
    Clover,
    Nvidia,
    Oclgrind,
    Pocl,
    Rusticl,
    Other,
}

impl Driver {
    #[inline]
    pub(crate) fn of(platform: PlatformId) -> Self {
        match platform.name().as_deref() {
            Ok("Clover") => Self::Clover,
            Ok("NVIDIA CUDA") => Self::Nvidia,
            Ok("Oclgrind") => Self::Oclgrind,
            Ok("Portable Computing Language") => Self::Pocl,
            Ok("rusticl") => Self::Rusticl,
            _ => Self::Other,
        }
    }

    /// PoCL's commands do not keep their sub-device alive, and they can outlive every handle of ours. So
    /// there a sub-device that has had a context or a queue is never released. Test: `drop_order.rs`.
    #[inline]
    pub(crate) fn before_use_of(self, device: &Device) {
        if self == Self::Pocl {
            std::mem::forget(device.share());
        }
    }

    /// Oclgrind aborts at a buffer past the limit. NVIDIA accepts any size, and programs rely on it up to
    /// the whole memory, of which it reports a quarter. Test: `sizes_past_a_limit_are_refused`.
    #[inline]
    pub(crate) fn largest_allocation(self, device: &Device) -> Option<u64> {
        match self {
            Self::Nvidia => device.global_mem_size().ok(),
            _ => device.max_mem_alloc_size().ok(),
        }
    }

    /// NVIDIA reports 256 as every kernel's work-group size, and runs larger groups where they fit.
    /// Test: `work_sizes_past_a_limit_are_named` in `typed.rs`.
    #[inline]
    pub(crate) fn understates_work_group_size(self) -> bool {
        self == Self::Nvidia
    }

    /// PoCL crashes at a last `-I` or `-D`, and several drivers at an open quote. Oclgrind and Mesa take a
    /// word that is no option for an input file, and crash. Test: `malformed_options_are_refused`.
    #[inline]
    pub(crate) fn check_options(self, options: &str) -> Result<()> {
        let refuse = |problem: &str| {
            let reason = format!("the build options `{options}` {problem}");
            Err(Error::rejected(Status::InvalidBuildOptions, reason))
        };
        let Some(words) = self.words(options) else { return refuse("leave a quote open") };
        if let Some(last @ ("-I" | "-D")) = words.last().map(String::as_str) {
            return refuse(&format!("end in `{last}`, which needs a value"));
        }
        if matches!(self, Self::Clover | Self::Oclgrind | Self::Rusticl) {
            let mut words = words.iter().map(String::as_str);
            while let Some(word) = words.next() {
                if OPTIONS_WITH_A_VALUE.contains(&word) {
                    words.next();
                } else if !word.starts_with('-') || ["-", "--"].contains(&word) {
                    return refuse(&format!("hold `{word}`, which this driver takes for a file"));
                }
            }
        }
        Ok(())
    }

    /// Splits options as the driver does; `None` if a quote is open. For rusticl each quote ends a word.
    #[inline]
    fn words(self, text: &str) -> Option<Vec<String>> {
        if self != Self::Rusticl {
            return Some(options::split(text)?.into_iter().map(options::unquoted).collect());
        }
        let mut words = Vec::new();
        for (index, piece) in text.split('"').enumerate() {
            words.extend(if index % 2 == 0 {
                piece.split_ascii_whitespace().collect()
            } else {
                vec![piece]
            });
        }
        text.matches('"')
            .count()
            .is_multiple_of(2)
            .then(|| words.into_iter().filter(|word| !word.is_empty()).map(str::to_owned).collect())
    }
}

/// A blocking transfer returns early on rusticl if threads share the queue, and the driver then writes to
/// the host's memory. On Clover its event is still queued. Test: `a_blocking_transfer_has_finished`.
#[inline(always)]
pub(crate) fn await_transfer(queue: &Commands<'_>, event: Event) -> Result<Event> {
    match event.wait() {
        Ok(()) => Ok(event),
        Err(error) => Err(finish(queue, error)),
    }
}

/// A driver that returns no event may still have enqueued the transfer. None is known to.
#[cold]
#[inline]
pub(crate) fn after_failed_transfer(queue: &Commands<'_>, error: Error) -> Error {
    if let Error::NullHandle { .. } = error { finish(queue, error) } else { error }
}

#[cold]
#[inline]
fn finish(queue: &Commands<'_>, error: Error) -> Error {
    // SAFETY: the queue is live.
    unsafe { raw_call!(clFinish(queue.raw())) };
    error
}

#[inline]
fn driver_of(context: Result<&Context>) -> Driver {
    context.and_then(Context::facts).map_or(Driver::Other, |facts| facts.driver)
}

/// Oclgrind and Clover are not thread-safe, so our threads leave their events alone. Test: `asynchrony.rs`.
#[inline]
pub(crate) fn is_single_threaded(event: &Event) -> bool {
    matches!(driver_of(event.held_context()), Driver::Oclgrind | Driver::Clover)
}

/// Oclgrind runs commands inside `clFlush`, and spins there until a user event is complete.
/// Test: `asynchrony.rs`.
#[inline]
pub(crate) fn flush_would_hang(queue: &queue::Facts) -> bool {
    driver_of(crate::handle::known(&queue.context)) == Driver::Oclgrind && queue.may_be_held_back()
}

/// PoCL 3.1 never starts a command whose wait list has already failed, and PoCL 7.1 and Clover run it. The
/// query costs nothing until a user event has failed. Test: `asynchrony.rs`.
#[inline]
pub(crate) fn earlier_failure(event: &Event) -> Option<Status> {
    if !crate::user_event::has_any_failed() {
        return None;
    }
    match event.outcome()? {
        Err(Error::Terminated { status }) => Some(status),
        _ => None,
    }
}

/// Intel reports a terminated command as complete, and only a wait, which returns at once, tells.
/// Test: `asynchrony.rs`.
#[inline]
pub(crate) fn confirm_completion(event: &Event) -> Result<()> {
    event.wait().map_err(|error| match error.status() {
        Some(status @ Status::ExecStatusErrorForEventsInWaitList) => Error::Terminated { status },
        _ => error,
    })
}

/// Clover takes a buffer's offset for a number of pixels. NVIDIA returns `CL_INVALID_VALUE` for all but
/// the first image of a 1D array. Test: `images.rs`.
#[inline]
pub(crate) fn check_packed_copy(image: &Image, region: Region, offset: usize) -> Result<()> {
    let feature = match driver_of(image.held_context()) {
        Driver::Clover if offset > 0 => "an offset in a copy between a buffer and an image",
        Driver::Nvidia
            if region.origin[1] + region.size[1] > 1
                && image.layout()?.kind == MemObjectType::Image1dArray =>
        {
            "a copy between a buffer and a 1D image array beyond its first image"
        }
        _ => return Ok(()),
    };
    Err(Error::MissingFeature { feature })
}

/// PoCL 7.1 crashes. Test: `shared.rs`.
#[inline]
pub(crate) fn cannot_fill_system_svm(context: &Context) -> bool {
    driver_of(Ok(context)) == Driver::Pocl
}

/// What a queue lacks for commands on images. PoCL crashes at them on a sub-device. Test: `drop_order.rs`.
#[inline]
pub(crate) fn lacking_for_images(
    context: Result<&Context>,
    device: &Device,
) -> Option<&'static str> {
    if device.image_support() == Ok(false) {
        return Some("images");
    }
    let crashes = driver_of(context) == Driver::Pocl
        && matches!(DeviceQueries::parent_device(device), Ok(Some(_)));
    crashes.then_some("commands on images, since it is a sub-device of PoCL")
}

/// PoCL compiles its built-in kernels in `clBuildProgram`, which OpenCL forbids for them. Test: `linking.rs`.
#[inline]
pub(crate) fn builds_built_in_kernels(context: &Context) -> bool {
    driver_of(Ok(context)) == Driver::Pocl
}

/// PoCL and NVIDIA search the working directory before every `-I`, and so would include the file `name` there
/// instead of the user's. On Linux, one thread can have `elsewhere` as its own. Test: `includes.rs`.
#[inline]
pub(crate) fn away_from_namesake(
    context: &Context,
    name: &str,
    elsewhere: &Path,
    build: impl FnOnce() -> Result<()> + Send,
) -> Result<()> {
    /// The usual size of a main thread's, which the compiler may need.
    const STACK_BYTES: usize = 8 << 20;
    if !matches!(driver_of(Ok(context)), Driver::Pocl | Driver::Nvidia) {
        return build();
    }
    let moved =
        || (detach_working_directory() && std::env::set_current_dir(elsewhere).is_ok()).then(build);
    let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
    std::thread::scope(|scope| thread.spawn_scoped(scope, moved).ok()?.join().ok()?).unwrap_or_else(|| {
        Err(Error::invalid(format!("the driver would include `{name}` from the working directory instead of yours: build from another one")))
    })
}

#[cfg(target_os = "linux")]
#[inline]
fn detach_working_directory() -> bool {
    const CLONE_FS: std::ffi::c_int = 0x200;
    // SAFETY: this is the C library's signature, and the call takes no pointer.
    unsafe extern "C" {
        safe fn unshare(flags: std::ffi::c_int) -> std::ffi::c_int;
    }
    unshare(CLONE_FS) == 0
}

#[cfg(not(target_os = "linux"))]
#[inline]
fn detach_working_directory() -> bool {
    false
}

/// NVIDIA's assembler rejects the argument info of a kernel that has no argument. Test: `odd_answers.rs`.
#[inline]
pub(crate) fn fails_by_argument_info(context: &Context, error: &Error) -> bool {
    let is_it = |report: &BuildReport| {
        report.errors().any(|error| error.message.starts_with("Parsing error near '}'"))
    };
    driver_of(Ok(context)) == Driver::Nvidia
        && matches!(error, Error::Build { report, .. } if is_it(report))
}

/// rusticl maps an array of 1D images from its first image, whatever the origin. So that is what is
/// requested, and this returns how many images to skip. Test: `images.rs`.
#[inline]
pub(crate) fn from_first_line(kind: MemObjectType, region: &mut Region) -> usize {
    let skipped = if kind == MemObjectType::Image1dArray { region.origin[1] } else { 0 };
    region.origin[1] -= skipped;
    region.size[1] += skipped;
    skipped
}

/// PoCL 3.1 lists all of a program's devices, but binaries only for those that it was built for.
/// Test: `binaries_are_paired_with_the_devices_that_were_built_for`.
#[inline]
pub(crate) fn one_for_each_device(
    mut binaries: Vec<Option<Vec<u8>>>,
    devices: &[Device],
    built_for: &[Device],
) -> Vec<Option<Vec<u8>>> {
    if built_for.is_empty() || binaries.len() != built_for.len() || binaries.len() == devices.len()
    {
        return binaries;
    }
    let binary = |device| binaries[built_for.iter().position(|built| built == device)?].take();
    devices.iter().map(binary).collect()
}

/// Some drivers show no device to a thread that lists them while another one starts the driver up.
/// Test: `enumeration_is_serialised` in `odd_answers.rs`.
#[inline]
pub(crate) fn lock_enumeration() -> MutexGuard<'static, ()> {
    static ENUMERATION: Mutex<()> = Mutex::new(());
    ENUMERATION.lock().unwrap_or_else(PoisonError::into_inner)
}
