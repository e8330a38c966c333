//! The tone family: operations that map each sample through a curve or a table, such as `-level` and `-equalize`.
//!
//! - `mapping` has [`Mapping`], which takes whole numbers through tables that the host fills. `curve` has [`Tone`],
//!   which applies a formula to floats with fractions. `extent` finds which of the two an image holds.
//! - `function` is `-function`, and `histogram` equalizes and stretches. Both make tables of their own, which `lookup`
//!   applies.
//! - `depth` rounds floats to a few levels.
//! - `stack` makes one image of several frames, and `median` finds the middle one of their pixels.

pub(super) mod curve;
mod depth;
mod extent;
pub mod function;
pub mod histogram;
pub(super) mod lookup;
pub(super) mod mapping;
mod median;
mod stack;

pub use curve::{Curve, Form, Rounding, Tone, Treatment};
pub use depth::Levelling;
pub use extent::Extent;
pub use mapping::{Mapping, Pick};
pub use median::Order;
pub use stack::{Fold, Frame, Stack};

use super::colour::intensity;
use crate::image::Format;
use crate::program::{BATCHES, Program};

/// The tables, the histograms and `-function` share one program, because their kernels are small beside a compiler's
/// start-up.
pub(super) fn program(format: &Format) -> Program {
    let own = [
        function::Curve::FOR_KERNELS,
        kernel!("shared/trigonometry.cl"),
        kernel!("tone/lookup.cl"),
        kernel!("tone/histogram.cl"),
        kernel!("tone/function.cl"),
    ];
    Program::new("lookup", &[BATCHES, intensity::TEXTS, &own].concat(), format)
}
