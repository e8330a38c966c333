//! Asking the host what a call does, by having it make that call on a small image.
//!
//! The small image is a *probe*: it has the format and the settings of the caller's. What the host makes of it is called
//! `probed`, and the real result takes its colourspace, alpha, colormap and type from that.
//!
//! - [`one_pixel`] learns only those side effects. The samples come from a formula of ours.
//! - [`ramp`] also learns what becomes of every whole sample value, and so needs no formula.

#![forbid(unsafe_code)]

pub mod one_pixel;
pub mod ramp;
mod work;

pub(crate) use work::ProbedWork;

use crate::request::Request;
use base::error::Result;
use plans::Work;
use plans::ops::colour::Change;
use ramp::Pointwise;

/// Maps the samples through tables that the host fills if it can, and otherwise by the formula that `plan` gives.
///
/// `point` is `None` for a call that no table can express, such as a threshold of each pixel's intensity. Tables also
/// fail for an image whose floats have fractions.
pub(crate) fn by_table_or_formula(
    request: &mut Request,
    point: Option<Pointwise>,
    plan: impl Fn(&mut Request, Change) -> Result<Work>,
) -> Result<ProbedWork> {
    if let Some(point) = point
        && let Some(tabled) = ramp::by_table(request, &point)?
    {
        return Ok(tabled);
    }
    one_pixel::by_formula(request, plan)
}
