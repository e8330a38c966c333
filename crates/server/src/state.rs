//! What all of the server's threads share.

use crate::devices::Devices;
use crate::gate::{Gate, Load};
use crate::life::Life;
use base::limits::MAX_MESSAGE_BYTES;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

pub(crate) struct State {
    pub life: Life,
    pub devices: Devices,
    /// Memory for large messages, whose plans hold tables.
    pub messages: Gate,
    pub counts: Counts,
}

#[derive(Default)]
pub(crate) struct Counts {
    /// Connections of any purpose that are open.
    pub connections: AtomicUsize,
    /// Those that are for a call: now, and since the start.
    pub clients: AtomicUsize,
    pub clients_ever: AtomicUsize,
    pub declined: AtomicUsize,
    pub cancelled: AtomicUsize,
    /// The calls that the server is getting ready for.
    pub preparing: AtomicUsize,
}

/// Adds one to a count for as long as it exists.
pub(crate) struct Counted<'a>(&'a AtomicUsize);

impl<'a> Counted<'a> {
    pub fn new(count: &'a AtomicUsize) -> Self {
        count.fetch_add(1, SeqCst);
        Self(count)
    }
}

impl Drop for Counted<'_> {
    fn drop(&mut self) {
        self.0.fetch_sub(1, SeqCst);
    }
}

impl State {
    pub fn new(life: Life, budget: Option<usize>) -> Self {
        let messages = Gate::new(Load { calls: usize::MAX, bytes: 2 * MAX_MESSAGE_BYTES });
        Self { life, devices: Devices::new(budget), messages, counts: Counts::default() }
    }
}
