//! The morphology family: the least, greatest, middle or mean sample of a window, as in `-morphology`, `-statistic` and
//! `-lat`.
//!
//! - `neighbourhood` says which pixels around a pixel are read, and `planes` combines them without visiting each one.
//! - `extremes` finds the least or the greatest sample, `ranks` the median or the mode, and `sums` the mean or the
//!   deviation.
//! - `threshold` compares each sample with its window's mean.
//! - `difference` subtracts one result from another, as a top hat does.

mod difference;
pub(super) mod extremes;
mod neighbourhood;
mod planes;
pub(super) mod ranks;
pub(super) mod sums;
pub(super) mod threshold;

pub use difference::Difference;
pub use extremes::{Extreme, Extremes};
pub use neighbourhood::{Neighbourhood, Window};
pub use ranks::{Rank, Ranks};
pub use sums::{Moment, Moments};
pub use threshold::LocalThreshold;

use crate::image::{Format, Sample};
use base::error::{Reason, Result, decline_if};
use base::release::Quirks;

/// The amount to add to a float sample before it is truncated to a *key*: the whole number that the host sorts and
/// counts.
fn half_step(format: &Format, quirks: &Quirks) -> f32 {
    crate::tables::Bins { format: *format, rounds_in_double: quirks.bins_round_in_double }.half_step()
}

/// Keys have 16 bits, whatever the host's samples have, so float samples must have that range too.
fn check_keys(format: &Format) -> Result<()> {
    decline_if(format.sample == Sample::F32 && format.range != 65535, Reason::FloatRange)
}
