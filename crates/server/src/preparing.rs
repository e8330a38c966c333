//! Getting ready in the background, for calls like one that a client has just done itself.

use crate::call::Call;
use crate::gate::Pass;
use crate::life::Busy;
use crate::readiness::{Compiled, Needs};
use crate::state::{Counted, State};
use crate::station::Station;
use base::error::{Kind, Result};
use base::settings::{self, DeviceChoice};
use base::{lock, log, panics};
use plans::Plan;
use std::collections::{HashMap, HashSet};
use std::sync::mpsc::{self, SyncSender};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};
use wire::messages::Task;

/// The most orders that may wait. Any more are dropped, since a client will ask again.
const MOST_PENDING: usize = 32;

/// Plans that could not be run are not tried again for this long.
const PAUSE_AFTER_FAILURE: Duration = Duration::from_secs(10);

struct Order {
    choice: DeviceChoice,
    task: Task,
    _held: (Option<Pass<'static>>, Busy<'static>, Counted<'static>),
}

/// A hash of an order's programs, images and options. It tells orders apart even before a device has started.
type Likeness = u64;

pub(crate) struct Preparer {
    state: &'static State,
    orders: SyncSender<(Likeness, Order)>,
    pending: Arc<Mutex<HashSet<Likeness>>>,
}

fn likeness(choice: &DeviceChoice, task: &Task) -> Likeness {
    let describe = |plan: &Plan| {
        (
            plan.program().source(task.options.precision, settings::Schedule::Gpu).key(),
            plan.inputs(),
            plan.output(),
        )
    };
    let plans: Vec<_> = task.sequence.plans().map(describe).collect();
    xxhash_rust::xxh3::xxh3_64(format!("{choice:?} {:?} {plans:?}", task.options).as_bytes())
}

impl Preparer {
    pub fn start(state: &'static State) -> std::io::Result<Self> {
        let (orders, queue) = mpsc::sync_channel::<(Likeness, Order)>(MOST_PENDING);
        let pending = Arc::<Mutex<HashSet<_>>>::default();
        let (done, mut failed) = (pending.clone(), Failures::new());
        std::thread::Builder::new().name("magick-accel".into()).spawn(move || {
            for (likeness, order) in queue {
                state.devices.start(&order.choice);
                for station in state.devices.stations(&order.choice).into_iter().flatten().flatten() {
                    let outcome = panics::catch(|| prepare(station, &order.task, &mut failed));
                    if let (Err(error), true) = (&outcome, settings::get().log) {
                        log::line(format_args!("could not get ready for a call: {error}"));
                    }
                    if let Err(fault) = station.count(outcome.err().as_ref()) {
                        state.life.end_for(fault);
                    }
                }
                lock(&done).remove(&likeness);
            }
        })?;
        Ok(Self { state, orders, pending })
    }

    /// Queues a dry run of the task, unless one like it is waiting already. If the task's message was large, `memory`
    /// is its pass through `State::messages`, which is held for as long as the task is.
    pub fn order(&self, choice: &DeviceChoice, task: Task, memory: Option<Pass<'static>>) {
        let (likeness, mut pending) = (likeness(choice, &task), lock(&self.pending));
        let held = (memory, self.state.life.busy(), Counted::new(&self.state.counts.preparing));
        let order = Order { choice: choice.clone(), task, _held: held };
        if !pending.contains(&likeness) && self.orders.try_send((likeness, order)).is_ok() {
            pending.insert(likeness);
        }
    }
}

/// When the dry run of some plans on a device failed.
type Failures = HashMap<(usize, Vec<Compiled>), Instant>;

fn prepare(station: &'static Station, task: &Task, failed: &mut Failures) -> Result<()> {
    let call = Call::new(station, task)?;
    let key = (station.device().index, call.needs().iter().flat_map(Needs::compiled).collect());
    failed.retain(|_, then| then.elapsed() < PAUSE_AFTER_FAILURE);
    if call.is_ready() || failed.contains_key(&key) {
        return Ok(());
    }
    call.dry_run().inspect_err(|error| {
        if error.kind != Kind::NotWorthIt {
            failed.insert(key, Instant::now());
        }
    })
}
