//! Whether a call would be faster on the device.

use super::Operation;
use crate::error::{Error, Kind, Result};
use crate::opencl::env;

/// What the cost model knows of the caller's CPU path.
#[derive(Clone, Copy, Debug)]
pub struct Rival {
    /// The threads that it would use.
    pub threads: usize,
    /// The bytes of all inputs.
    pub input_bytes: usize,
}

/// Fails with `NotWorthIt` if the host is expected to finish first.
pub fn weigh(operation: &dyn Operation, rival: Rival) -> Result<()> {
    let start_up = if env::started().is_some() { 1e6 } else { 5e8 };
    let cost = operation.cost();
    if cost.host / rival.threads as f64 <= start_up + cost.cpu {
        return Err(Error::new(Kind::NotWorthIt, "the CPU is faster for a job this small"));
    }
    Ok(())
}
