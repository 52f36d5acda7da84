//! Random programs of fills, markers, barriers and user events. When a command has ended, so has each one that OpenCL
//! puts before it.

use cl_runtime::*;
use fastrand::Rng;

use crate::common::{Rig, Watchdog};

const STEPS: usize = 60;

enum Kind {
    Marker,
    Barrier,
    ShortFill,
    LongFill,
}

struct QueueModel {
    queue: Queue,
    is_in_order: bool,
    /// These are indices of events.
    commands: Vec<usize>,
    barrier: Option<usize>,
}

struct Program {
    random: Rng,
    queues: Vec<QueueModel>,
    /// Each with the events that it follows directly.
    events: Vec<(Event, Vec<usize>)>,
    gates: Vec<UserEvent>,
    /// A fill of it takes long enough to be overtaken.
    buffer: Buffer<u32>,
}

impl Program {
    fn enqueue(&mut self) -> Result<()> {
        let random = &mut self.random;
        let recent = self.events.len().saturating_sub(8)..self.events.len();
        let count = random.usize(..3);
        let mut follows = Vec::from_iter((0..count).filter_map(|_| random.choice(recent.clone())));
        let model = random.choice(&mut self.queues).unwrap();
        let commands = model.queue.after(follows.iter().map(|index| &self.events[*index].0));
        let kind = random
            .choice([Kind::Marker, Kind::Barrier, Kind::ShortFill, Kind::LongFill, Kind::LongFill])
            .unwrap();
        let event = match kind {
            Kind::Marker => commands.marker(),
            Kind::Barrier => commands.barrier(),
            Kind::ShortFill => commands.fill(&self.buffer, ..1, 1),
            Kind::LongFill => commands.fill(&self.buffer, .., 1),
        }?;
        if model.is_in_order || matches!(kind, Kind::Marker | Kind::Barrier) && follows.is_empty() {
            follows.extend(&model.commands);
        }
        follows.extend(model.barrier);
        model.commands.push(self.events.len());
        if matches!(kind, Kind::Barrier) {
            model.barrier = Some(self.events.len());
        }
        self.events.push((event, follows));
        Ok(())
    }

    /// Completes the user events, and checks what comes before one of the last commands.
    fn check(&mut self) -> Result<()> {
        self.random.shuffle(&mut self.gates);
        self.gates.drain(..).try_for_each(|gate| gate.set_complete())?;
        let recent = self.events.len().saturating_sub(4)..self.events.len();
        let Some(last) = self.random.choice(recent) else { return Ok(()) };
        self.events[last].0.wait()?;
        let mut is_before = vec![false; last + 1];
        is_before[last] = true;
        for (index, (event, follows)) in self.events[..=last].iter().enumerate().rev() {
            if is_before[index] {
                assert!(event.outcome().is_some(), "command {last} has overtaken {index}");
                follows.iter().for_each(|earlier| is_before[*earlier] = true);
            }
        }
        Ok(())
    }
}

pub(crate) fn check_order(rig: &Rig, seed: u64) -> Result<()> {
    let _watchdog = Watchdog::new(format!("seed {seed}"));
    let out_of_order = (0..2).filter_map(|_| rig.out_of_order_queue()).map(|queue| (queue, false));
    let queues = [(rig.another_queue(), true)].into_iter().chain(out_of_order);
    let model = |(queue, is_in_order)| QueueModel {
        queue,
        is_in_order,
        commands: Vec::new(),
        barrier: None,
    };
    let mut program = Program {
        random: Rng::with_seed(seed),
        queues: queues.map(model).collect(),
        events: Vec::new(),
        gates: Vec::new(),
        buffer: rig.buffer(&vec![0; rig.large_len() / 32]),
    };
    for _ in 0..STEPS {
        match program.random.u8(..10) {
            0 => {
                let gate = rig.gate();
                program.events.push((Event::clone(&gate), Vec::new()));
                program.gates.push(gate);
            }
            1 => program.check()?,
            _ => program.enqueue()?,
        }
    }
    program.check()
}
