//! The rings that this process keeps between calls. They are mappings, and need no descriptor.

use base::error::Result;
use process::PerProcess;
use std::os::fd::OwnedFd;
use wire::Ring;

const MOST_KEPT: usize = 4;

static KEPT: PerProcess<Vec<Held>> = PerProcess::new();

pub(super) struct Held {
    /// The number by which the server knows the ring.
    pub id: u64,
    pub ring: Ring,
    /// How many of its slots this process has touched.
    pub touched: usize,
}

impl Held {
    pub fn new(id: u64, file: &OwnedFd) -> Result<Self> {
        Ok(Self { id, ring: Ring::map(file)?, touched: 0 })
    }

    /// The ring that was used last. The server may have let go of it since.
    pub fn take() -> Option<Self> {
        KEPT.lock().pop()
    }

    /// Call this only once the server is done with the ring.
    pub fn keep(self) {
        let mut kept = KEPT.lock();
        if kept.len() < MOST_KEPT {
            kept.push(self);
        }
    }
}
