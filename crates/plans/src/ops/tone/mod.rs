//! Operations that change each sample on its own, such as `-level`.
//!
//! Whole numbers go through a [`Mapping`], whose tables the host fills. Floats with fractions get a formula: [`Tone`].
//! An image's [`Extent`] tells which of the two it has.

pub(super) mod curve;
mod depth;
mod extent;
pub(super) mod mapping;

pub use curve::{Curve, Form, Rounding, Tone, Treatment};
pub use depth::Levelling;
pub use extent::Extent;
pub use mapping::{Mapping, Pick};
