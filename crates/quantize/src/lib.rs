//! Choosing a palette for an image, and an entry of it for each pixel, with ImageMagick's own results. This crate knows no
//! `Image` and calls no host. `docs/internals/codecs.md` sets it beside the codecs.
//!
//! 1. A [`Tree`] sorts [`Pixels`] into ever smaller cubes of colour, and is then reduced to few enough of them.
//! 2. Each cube that is left gives an entry of the [`Palette`].
//! 3. A [`Mapper`] gives each pixel the index of an entry, with or without a [`Dither`]. It works on one [`Area`] at a time.
//! 4. [`Layout::paint`] stores those indices, and their entries' colours.
//!
//! | Module | Job |
//! |---|---|
//! | `mapper` | The order of the areas, and mapping with no dither |
//! | `riemersma`, `floyd_steinberg` | The two dithers. The first follows the `curve` |
//! | `memo` | The entry that a dither has found for each small cube of colours |
//! | `palette` | The entries, and the search for the nearest |
//! | `counting` | Counting pixels into the tree, with `measuring` for what each adds |
//! | `tree`, `pruning` | The tree, and merging its cubes. `rounds` is a quicker way for most of that |
//! | `runs` | Finding equal neighbours |
//! | `pixels` | Reading and writing samples as the host lays them out |
//! | `colour` | A colour's four components, and the host's ways to round them |
//! | `lanes` | Arithmetic on four numbers at once. It has the crate's only `unsafe` |

#![deny(unsafe_code)]

mod colour;
mod counting;
mod curve;
mod floyd_steinberg;
mod lanes;
mod mapper;
mod measuring;
mod memo;
mod palette;
mod pixels;
mod pruning;
mod riemersma;
mod rounds;
mod runs;
mod tree;

pub use colour::{Colour, Rounding, Scale};
pub use mapper::{Area, Dither, Mapper, Method};
pub use palette::{Colormap, Palette};
pub use pixels::{Layout, Pixels};
pub use tree::{Limits, Tree};

#[cfg(test)]
mod tests;
