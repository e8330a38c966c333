//! `png-read` and `png-write`. `docs/png.md` explains the method.
//!
//! The coder's own loops keep running, and we make their steps cheap.
//!
//! | Module | Job |
//! |---|---|
//! | `hooks` | Gets the coder's calls of libpng and of the pixel cache, and libpng's calls of zlib |
//! | `read` | Answers the coder's calls for rows, with `palette` for its loop over a row of indices |
//! | `write` | Stands in for zlib while libpng writes the rows |
//! | `survey` | Shortens the writer's loops over an image of few colours, with `distinct` |
//! | `sessions` | What those three remember from one call to the next |
//! | `check` | The self-checks |

mod check;
mod distinct;
mod hooks;
mod palette;
mod read;
mod sessions;
mod survey;
mod write;

pub(super) use hooks::{attach, register};

use super::trial;
use base::error::Result;
use base::{log, settings};
use std::fmt::Arguments;
use std::time::Instant;

const READ: &str = "png-read";
const WRITE: &str = "png-write";

/// Logs how a call has ended, whose work has been spread over many of the coder's. `outcome` has its number of pieces.
fn conclude(name: &str, size: (usize, usize), began: Instant, outcome: &Result<usize>) {
    trial::attempt(name, |pipeline| {
        pipeline.turn_to_builtin();
        outcome.clone().map(|pieces| pipeline.report_codec(size, pieces, began))
    });
}

/// Logs a part of a call's story.
fn remark(text: Arguments<'_>) {
    if settings::get().log && !trial::is_on() {
        log::line(text);
    }
}
