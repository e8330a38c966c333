//! The rows of a PNG, to and from the data of its `IDAT` chunks. This crate knows no ImageMagick, and calls no libpng.
//! `docs/internals/codecs.md` sets it beside the other codecs.
//!
//! Each row is *filtered*: its bytes become differences from a guess, which is made from the bytes to the left and
//! above. The filtered rows together are one zlib stream.
//!
//! | Module | Job |
//! |---|---|
//! | `header` | The [`Header`] of a file, and the rows that follow from it |
//! | `encoder` | An [`Encoder`] gathers rows, has them filtered, and deflates them |
//! | `overlap` | [`Overlapped`] does that beside the caller |
//! | `filter` | [`Filtering`] chooses each row's filter as libpng does, and applies it |
//! | `decoder` | A [`Decoder`] hands out rows, while `inflating` works ahead of it |
//! | `unfilter` | Undoing a filter |
//! | [`chunks`] | The framing around a file's parts |

#![forbid(unsafe_code)]

pub mod chunks;
mod decoder;
mod encoder;
mod filter;
mod header;
mod inflating;
mod overlap;
mod unfilter;

pub use decoder::Decoder;
pub use encoder::Encoder;
pub use filter::Filtering;
pub use header::{Colours, Header};
pub use overlap::Overlapped;

#[cfg(test)]
mod tests;
