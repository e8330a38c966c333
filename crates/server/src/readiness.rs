//! Which plans a device can run without compiling anything.

use admission::Speed;
use base::error::Result;
use base::{Source, lock};
use driver::Device;
use plans::argument::{Memory, Surface};
use plans::band::{Band, Capabilities, Command};
use plans::{Options, Outline, Plan};
use std::collections::{HashMap, HashSet};
use std::ffi::CStr;
use std::sync::Mutex;
use std::time::{Duration, Instant};

/// A program's speed is looked up again after this long, because measurements fade and other processes add new ones.
const SPEEDS_LAST: Duration = Duration::from_secs(10);

/// Something that has been compiled: a program, by its key, or one of its kernels for one size of group. The second
/// is only for a driver such as PoCL, which compiles at a kernel's first launch.
pub(crate) type Compiled = (u64, Option<(&'static CStr, [usize; 2])>);

/// What one plan needs to have been compiled.
pub(crate) struct Needs {
    pub program: Source,
    /// Each kernel that the plan launches, with the size of its groups. A plan that only copies has none.
    pub launches: Vec<(&'static CStr, [usize; 2])>,
    compiles_at_launch: bool,
}

impl Needs {
    pub fn of(plan: &Plan, device: &Device, options: &Options) -> Result<Self> {
        let outline = Outline::of(&**plan);
        let capabilities @ Capabilities { precision, schedule, .. } =
            executor::capabilities(device, &outline, options)?;
        let source = |(i, shape)| Surface::packed(Memory::Input(i), shape, 0);
        let sources = outline.inputs.iter().enumerate().map(source).collect();
        let band =
            Band::new(0..1, sources, Surface::packed(Memory::Output, &outline.output, 0), capabilities);
        plan.record(&band);
        let launches = band.into_recording().commands.into_iter().filter_map(|command| match command {
            Command::Launch { kernel, group, .. } => Some((kernel, group)),
            Command::Copy { .. } => None,
        });
        Ok(Self {
            program: outline.program.source(precision, schedule),
            launches: launches.collect(),
            compiles_at_launch: device.compiles_at_launch(),
        })
    }

    pub fn compiled(&self) -> impl Iterator<Item = Compiled> {
        let launches = self.launches.iter().filter(|_| self.compiles_at_launch).copied().map(Some);
        launches.chain([None]).map(|launch| (self.program.key(), launch))
    }
}

#[derive(Default)]
pub(crate) struct Readiness(Mutex<State>);

#[derive(Default)]
struct State {
    compiled: HashSet<Compiled>,
    programs: HashMap<u64, Program>,
}

struct Program {
    source: Source,
    /// Its slowdown, and when that was looked up.
    speed: Option<(f64, Instant)>,
}

impl Readiness {
    pub fn has(&self, needs: &Needs) -> bool {
        let state = lock(&self.0);
        needs.compiled().all(|compiled| state.compiled.contains(&compiled))
    }

    /// Notes that a plan has run, which may also have measured its speed.
    pub fn note(&self, needs: &Needs) {
        let mut state = lock(&self.0);
        state.compiled.extend(needs.compiled());
        state.programs.insert(needs.program.key(), Program { source: needs.program.clone(), speed: None });
    }

    /// The key and the slowdown of each program that is built.
    pub fn programs(&self, device: &Device) -> Vec<(u64, f64)> {
        let describe = |(&key, Program { source, speed }): (&u64, &mut Program)| {
            speed.take_if(|speed| speed.1.elapsed() > SPEEDS_LAST);
            let look_up = || (Speed::of(&executor::estimate(device), source).expected(), Instant::now());
            (key, speed.get_or_insert_with(look_up).0)
        };
        lock(&self.0).programs.iter_mut().map(describe).collect()
    }
}
