//! Simulates a ring of bodies, and compares the result with the same steps on the host.
//!
//! `build.rs` generates the module `nbody` from `kernels/nbody.cl`, so this file repeats no struct and no signature.

use std::error::Error;
use std::f32::consts::TAU;

use cl_runtime::command::WorkSize;
use cl_runtime::data::Float3;
use cl_runtime::typed::Local;
use cl_runtime::{Buffer, Context, MemFlags, Queue, Selector};

use self::nbody::{AccelerateArgs, Body, Kernels, MoveBodiesArgs, Physics};

mod nbody {
    include!(concat!(env!("OUT_DIR"), "/nbody.rs"));
}

const BODIES: usize = 128;
const GROUP_SIZE: usize = 16;
const STEPS: usize = 8;
const PHYSICS: Physics = Physics { dt: 0.05, softening: 0.01 };
/// Gravity changes a velocity by about 0.3, and rounding by about 1e-6.
const TOLERANCE: f32 = 1e-4;

fn main() -> Result<(), Box<dyn Error>> {
    let device = Selector::new().first()?;
    let context = Context::new([&device])?;
    let queue = Queue::new(&context, &device, Default::default())?;
    let kernels = Kernels::build(&context)?;

    let mut expected: Vec<Body> = (0..BODIES).map(on_the_ring).collect();
    let bodies = Buffer::from_slice(&context, MemFlags::READ_WRITE, &expected)?;
    let groups = WorkSize::new([BODIES]).local([GROUP_SIZE]);
    for _ in 0..STEPS {
        let accelerate =
            AccelerateArgs { bodies: &bodies, tile: Local::new(GROUP_SIZE), physics: PHYSICS };
        // SAFETY: there is a body for each work-item, and an element of the tile for each one of a group.
        unsafe {
            queue.launch(&kernels.accelerate, accelerate, groups)?;
            queue.launch(
                &kernels.move_bodies,
                MoveBodiesArgs { bodies: &bodies, dt: PHYSICS.dt },
                BODIES,
            )?;
        }
        step_on_the_host(&mut expected);
    }

    for (index, (actual, expected)) in queue.read_all(&bodies)?.iter().zip(&expected).enumerate() {
        let errors = [actual.position - expected.position, actual.velocity - expected.velocity];
        if !errors.iter().all(|error| squared(*error).sqrt() < TOLERANCE) {
            return Err(format!("body {index} is {actual:?}, but should be {expected:?}").into());
        }
    }
    println!("{BODIES} bodies after {STEPS} steps agree with the host.");
    Ok(())
}

fn on_the_ring(index: usize) -> Body {
    let (sine, cosine) = (TAU * index as f32 / BODIES as f32).sin_cos();
    Body {
        position: Float3::new([cosine, sine, 0.1 * sine * cosine]),
        velocity: Float3::new([-0.5 * sine, 0.5 * cosine, 0.0]),
        mass: (1 + index % 3) as f32 / (2 * BODIES) as f32,
        ..Default::default()
    }
}

fn step_on_the_host(bodies: &mut [Body]) {
    let before = bodies.to_vec();
    for body in bodies {
        for other in &before {
            let towards = other.position - body.position;
            let strength = other.mass / (squared(towards) + PHYSICS.softening).powf(1.5);
            body.velocity = body.velocity + towards * Float3::splat(strength * PHYSICS.dt);
        }
        body.position = body.position + body.velocity * Float3::splat(PHYSICS.dt);
    }
}

fn squared(vector: Float3) -> f32 {
    vector.iter().map(|lane| lane * lane).sum()
}
