//! `png-read` and `png-write`.
//!
//! The coder's own loops keep running, and we make their steps cheap.
//!
//! | Module | Job |
//! |---|---|
//! | `hooks` | Gets the coder's calls of libpng and of the pixel cache, and libpng's calls of zlib |
//! | `read` | Answers the coder's calls for rows, with `palette` for its loop over a row of indices |
//! | `write` | Stands in for zlib while libpng writes the rows, through `stream` |
//! | `survey` | Shortens the writer's loops over an image of few colours, with `stretch` and `distinct`; and answers for its `depth` |
//! | `sessions` | What those three remember from one call to the next |
//! | `admission`, `check` | Whether a call runs, and the self-checks |

mod admission;
mod check;
mod depth;
mod distinct;
mod hooks;
mod palette;
mod read;
mod sessions;
mod stream;
mod stretch;
mod survey;
mod write;

pub(super) use hooks::{attach, register};

use super::trial::remark;
use super::{gate, trial};
use crate::names::{PNG_READ as READ, PNG_WRITE as WRITE};
use base::error::Result;
use executor::{HostTime, Span};

/// Our part in one image, from its first row on. A trial has no span, and is not logged.
struct Part(Option<Span>);

impl Part {
    fn begin(name: &'static str) -> Self {
        Self((!trial::is_on()).then(|| Span::begin(name)))
    }

    /// As [`Span::end`].
    fn end(self, size: (usize, usize), outcome: Result<(usize, HostTime)>) {
        sessions::aside(|| match self.0 {
            Some(span) => span.end(size, &outcome),
            None => trial::note(outcome.map(drop)),
        });
    }
}

/// Whether even a tiny image is to be read in several blocks, and surveyed in several stretches.
fn is_finely_cut() -> bool {
    trial::is_on() || gate::is_finely_cut()
}
