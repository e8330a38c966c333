//! What all of the server's threads share.

use crate::devices::Devices;
use crate::gate::{Gate, Load};
use crate::life::Life;
use base::limits::MAX_MESSAGE_BYTES;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

pub struct Config {
    /// The server ends after this long without work.
    pub idle: Option<Duration>,
    /// The bytes that all clients' images may take together, on each device.
    pub memory: Option<usize>,
    /// Whether `magick-accel run` has started the server, so that it has the variables of that one command.
    pub is_on_demand: bool,
}

pub(crate) struct State {
    pub life: Life,
    pub devices: Devices,
    /// Memory for large messages, whose plans hold tables.
    pub messages: Gate,
    pub counts: Counts,
    pub is_on_demand: bool,
}

#[derive(Default)]
pub(crate) struct Counts {
    /// Connections of any purpose that are open.
    pub connections: AtomicUsize,
    /// The connections that are for a call: those open now, and all since the start.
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
    pub fn new(life: Life, config: &Config) -> Self {
        let messages = Gate::new(Load { calls: usize::MAX, bytes: 2 * MAX_MESSAGE_BYTES });
        Self {
            life,
            devices: Devices::new(config.memory),
            messages,
            counts: Counts::default(),
            is_on_demand: config.is_on_demand,
        }
    }
}
