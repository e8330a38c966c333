//! Reading and writing JPEG on several threads, with the very pixels and bytes of the loaded libjpeg. This crate knows
//! no ImageMagick. `docs/internals/codecs.md` sets it beside the other codecs.
//!
//! A JPEG is a grid of *MCUs*, each with a few blocks of 64 coefficients. Between pixels and blocks lies arithmetic:
//! colour conversion, resampling and the DCT. Between blocks and bytes lies the Huffman code. libjpeg keeps the
//! arithmetic, with one of its objects for each *strip* of rows. The Huffman code is ours, since it is what ties each
//! MCU to the one before. So even the float DCT has libjpeg's bits, on any processor.
//!
//! | Module | Job |
//! |---|---|
//! | [`read`] | A [`Reading`] finds where each strip's bits begin, and decodes the strips side by side |
//! | [`write`](mod@write) | A [`Writing`] turns strips into tokens, chooses the tables, codes the tokens and joins the bits |
//! | [`libjpeg`] | The border with the [`Libjpeg`] that is loaded, and the only `unsafe` code |
//! | `frame`, `huffman`, `markers` | What a file's headers say, and how they are written |
//! | `division` | The [`Division`] of the work among threads, and the caller's [`Rows`] of pixels |

#![deny(unsafe_code)]

mod division;
mod frame;
mod huffman;
#[allow(unsafe_code)]
pub mod libjpeg;
mod markers;
pub mod read;
pub mod write;

pub use division::{Division, Rows, Transfer};
pub use frame::{Colours, Component, Frame, Scan};
pub use libjpeg::Libjpeg;
pub use read::Reading;
pub use write::Writing;

#[cfg(test)]
mod tests;
