//! One call: noting its beginning, forwarding it, and noting its end.

use crate::{disk_cache, lookup};
use process::forwarding::{Interposed, keeping_errno};
use process::loader::Symbol;
use process::trace::{Event, Role};
use std::cell::Cell;

pub struct Function {
    pub interposed: Interposed,
    pub role: Role,
}

thread_local!(static IS_INSIDE: Cell<bool> = const { Cell::new(false) });

/// A call that has been noted. Dropping it notes the end, so that happens also when a C++ exception passes through.
struct Noted {
    was_inside: bool,
}

impl Noted {
    /// An inner call counts as part of the outer one, and needs no record unless it could get a row of its own.
    fn begin(function: &Function) -> Option<Self> {
        let was_inside = IS_INSIDE.replace(true);
        if was_inside && function.role != Role::Hooked {
            return None;
        }
        process::trace::write(|| {
            Event::Enter(function.interposed.name.to_string_lossy().into(), function.role)
        });
        Some(Self { was_inside })
    }
}

impl Drop for Noted {
    fn drop(&mut self) {
        IS_INSIDE.set(self.was_inside);
        keeping_errno(|| {
            process::trace::write(|| Event::Leave);
            if !self.was_inside {
                disk_cache::note();
            }
        });
    }
}

/// Has `forward` call the function that `caller`, a return address, would have reached without us. Returns `None` if
/// there is no such function.
pub fn timed<T>(function: &Function, caller: usize, forward: impl FnOnce(Symbol) -> T) -> Option<T> {
    let real = lookup::real(&function.interposed, caller)?;
    let _noted = keeping_errno(|| Noted::begin(function));
    Some(forward(real))
}
