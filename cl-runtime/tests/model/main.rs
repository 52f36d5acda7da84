//! Random programs of commands, views, pools, mappings, user events, failures, callbacks and drops, compared with a plain
//! model. `scripts/drivers` runs this on each driver, and `scripts/valgrind` on two.
//!
//! `MODEL_SEEDS=1000..3000` runs other seeds than the usual few.

#[path = "../common/mod.rs"]
mod common;
#[path = "../mock/mod.rs"]
mod mock;

mod actor;
mod memory;
mod order;
mod world;

use std::alloc::{GlobalAlloc, Layout, System};
use std::ops::Range;
use std::sync::Arc;

use actor::Actor;
use cl_mock::Script;
use common::{Rig, Watchdog, eventually};
use mock::plain_mock;
use world::{Driver, World};

/// Overwrites what it frees, so that the mock and the model both notice a use of it.
struct Poisoning;

// SAFETY: every call goes to the system's allocator.
unsafe impl GlobalAlloc for Poisoning {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: `GlobalAlloc` requires a layout whose size is not zero.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: `alloc` got this pointer from `System`, for this layout, and its owner has done with it.
        unsafe {
            pointer.write_bytes(0xEE, layout.size());
            System.dealloc(std::hint::black_box(pointer), layout);
        }
    }
}

#[global_allocator]
static ALLOCATOR: Poisoning = Poisoning;

const STEPS: usize = 120;

/// The recording decides which workarounds are used. With every third one, commands also fail by themselves.
const RECORDINGS: [&str; 10] = [
    "",
    "pocl-3.1",
    "",
    "nvidia-h100",
    "clover",
    "intel-cpu",
    "pocl-3.1",
    "intel-cpu",
    "nvidia-h100",
    "clover",
];

fn seeds(usual: Range<u64>) -> Range<u64> {
    let Ok(text) = std::env::var("MODEL_SEEDS") else { return usual };
    let (start, end) = text.split_once("..").expect("MODEL_SEEDS is a range, such as 0..100");
    start.parse().unwrap()..end.parse().unwrap()
}

fn run_program(seed: u64, driver: Driver) {
    let _watchdog = Watchdog::new(format!("seed {seed}"));
    let world = World::new(seed, driver);
    std::thread::scope(|scope| {
        for index in 0..world.threads {
            let world = &world;
            let thread = std::thread::Builder::new().name(format!("seed {seed}, thread {index}"));
            let act = move || {
                let mut actor = Actor::new(world, seed << 8 | index);
                (0..STEPS).for_each(|_| actor.step());
                actor.finish();
            };
            thread.spawn_scoped(scope, act).unwrap();
        }
    });
    let tokens = world.close();
    eventually(|| tokens.iter().all(|token| Arc::strong_count(token) == 1));
}

#[test]
fn random_programs_agree_with_the_model() {
    seeds(0..24).for_each(|seed| run_program(seed, Driver::Real));
}

#[test]
fn random_programs_agree_with_the_model_on_the_mock() -> Result<(), cl_mock::Error> {
    let seeds = Vec::from_iter(seeds(0..240));
    // The mock never frees memory, so each few seeds get a process.
    for (index, seeds) in seeds.chunks(24).enumerate() {
        let script = match RECORDINGS[index % RECORDINGS.len()] {
            "" => plain_mock(),
            recording => Script::shipped(recording)?,
        };
        let mut script = script.run_commands_late(seeds[0]);
        let terminates = index % 3 == 2;
        for command in [
            "FillBuffer",
            "ReadBuffer",
            "MapBuffer",
            "UnmapMemObject",
            "SVMMemcpy",
            "SVMUnmap",
            "MemFillINTEL",
            "MarkerWithWaitList",
        ] {
            script =
                script.terminate(&format!("clEnqueue{command}"), if terminates { 40 } else { 0 });
        }
        script.run(|| {
            for seed in seeds {
                run_program(*seed, Driver::Mock { terminates });
                eventually(|| cl_mock::usage().unwrap().unreleased.is_empty());
            }
        })?;
    }
    Ok(())
}

#[test]
fn commands_end_in_the_order_that_opencl_requires() {
    let rig = Rig::new();
    seeds(0..24).for_each(|seed| order::check_order(&rig, seed).unwrap());
}

#[test]
fn the_workarounds_keep_that_order_on_the_mock() -> Result<(), cl_mock::Error> {
    ["intel-cpu", "pocl-3.1"].into_iter().try_for_each(|recording| {
        let script = Script::shipped(recording)?.run_commands_late(1);
        script.run(commands_end_in_the_order_that_opencl_requires)
    })
}
