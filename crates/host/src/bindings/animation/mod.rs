//! The animation family: `-coalesce`, and the stages of `-layers Optimize`.
//!
//! A call is weighed and checked once for all its frames, so many small ones gain as one large image does. The bindings
//! make and free images by the host's functions and in the host's order, and only go over the pixels themselves. So each
//! frame has the fields that the host would give it, and lies where the host's would.

mod canvas;
pub mod coalesce;
mod frames;
pub mod layers;
mod scene;
pub mod transparency;
