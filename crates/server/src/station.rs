//! One device that has started, with all that its clients share.

use crate::lanes::Lanes;
use crate::readiness::Readiness;
use crate::rings::Rings;
use base::error::{Error, Kind, Result};
use driver::{Context, Device};
use process::{threads, watchdog};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::{Duration, Instant};
use wire::messages::ServedDevice;

/// After this many failed calls in a row, the server ends, since only a new process can help the driver.
const FAILURES_ALLOWED: usize = 3;

/// The device's idle buffers are given back after this long without a call.
const BUFFERS_KEPT_FOR: Duration = Duration::from_secs(30);

pub(crate) struct Station {
    pub context: Arc<Context>,
    pub lanes: Lanes,
    pub rings: Rings,
    pub readiness: Readiness,
    /// The open connections that have been given this device.
    pub clients: AtomicUsize,
    /// The clients' calls that the device has completed.
    pub calls: AtomicUsize,
    /// The calls that have ended in any way, including dry runs.
    attempts: AtomicUsize,
    failures: AtomicUsize,
}

impl Station {
    /// A station lasts as long as the process. `budget` is the bytes for all clients' images together.
    pub fn open(context: Arc<Context>, budget: Option<usize>) -> &'static Self {
        let most = context.device.memory / 3;
        let lanes =
            Lanes::new(budget.map_or(most, |budget| budget.min(2 * most)), context.queues.most_calls());
        let (rings, readiness, clients, calls, attempts, failures) = Default::default();
        let station: &Self = Box::leak(Box::new(Self {
            context,
            lanes,
            rings,
            readiness,
            clients,
            calls,
            attempts,
            failures,
        }));
        threads::detach(|| station.tend());
        station
    }

    pub fn device(&self) -> &Device {
        &self.context.device
    }

    pub fn for_clients(&self) -> ServedDevice {
        ServedDevice {
            estimate: executor::estimate(self.device()),
            programs: self.readiness.programs(self.device()),
            most_bytes: self.lanes.most_bytes(),
        }
    }

    /// Counts a call's outcome, and fails if the driver is beyond use.
    pub fn count(&self, error: Option<&Error>) -> Result<()> {
        self.attempts.fetch_add(1, SeqCst);
        let Some(error) = error else {
            self.failures.store(0, SeqCst);
            return Ok(());
        };
        let is_last =
            || error.kind == Kind::DeviceFailed && self.failures.fetch_add(1, SeqCst) + 1 >= FAILURES_ALLOWED;
        if error.kind == Kind::Abandoned || is_last() { Err(error.clone()) } else { Ok(()) }
    }

    fn tend(&self) {
        let (mut attempts, mut idle_since) = (0, None);
        loop {
            self.rings.tend(&self.context, self.clients.load(SeqCst));
            if std::mem::replace(&mut attempts, self.attempts.load(SeqCst)) != attempts {
                idle_since = Some(Instant::now());
            }
            if idle_since.take_if(|since| since.elapsed() > BUFFERS_KEPT_FOR).is_some() {
                let pool = self.context.pool.clone();
                let _ = watchdog::call(move || {
                    pool.release_idle();
                    Ok(())
                });
            }
        }
    }
}
