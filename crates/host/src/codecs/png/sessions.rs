//! What our hooks remember from one of the coder's calls to the next. A *session* lasts for one image.
//!
//! A progress monitor may itself read or write a file, so a thread can have several. It may also jump out of the coder, as
//! Ruby's can. That session then stays behind, as the coder's own memory does.

use base::error::Result;
use base::panics;
use process::cancelling;
use process::forwarding::keeping_errno;
use std::cell::RefCell;
use std::mem::ManuallyDrop;

/// For a `thread_local`. It has nothing to drop, so it is quick to reach, and is still there while its thread ends.
pub(super) struct Sessions<T>(ManuallyDrop<RefCell<Vec<Box<T>>>>);

/// Does a piece of our work inside one of the coder's calls, unseen by the program.
pub(super) fn quietly<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    cancelling::put_off(|| keeping_errno(|| panics::catch(work)))
}

/// The same for work that cannot fail. It says whether that has kept from panicking.
pub(super) fn aside(work: impl FnOnce()) -> bool {
    let work = || {
        work();
        Ok(())
    };
    quietly(work).is_ok()
}

impl<T> Sessions<T> {
    pub const fn new() -> Self {
        Self(ManuallyDrop::new(RefCell::new(Vec::new())))
    }

    pub fn add(&self, session: T) {
        self.0.borrow_mut().push(Box::new(session));
    }

    pub fn has(&self, is_it: impl Fn(&T) -> bool) -> bool {
        self.0.borrow().iter().any(|session| is_it(session))
    }

    fn take(&self, is_it: impl Fn(&T) -> bool) -> Option<Box<T>> {
        let mut all = self.0.borrow_mut();
        let place = all.iter().rposition(|session| is_it(session))?;
        Some(all.remove(place))
    }

    /// Works on the latest session that fits, if any. The calls that `work` makes of the host do not see that session.
    pub fn with<R>(&self, is_it: impl Fn(&T) -> bool, work: impl FnOnce(&mut T) -> R) -> Option<R> {
        let mut session = self.take(is_it)?;
        let result = work(&mut session);
        self.0.borrow_mut().push(session);
        Some(result)
    }

    /// Ends the latest session that fits, after `work`.
    pub fn end(&self, is_it: impl Fn(&T) -> bool, work: impl FnOnce(&mut T)) {
        if let Some(mut session) = self.take(is_it) {
            aside(move || work(&mut session));
            self.0.borrow_mut().shrink_to_fit();
        }
    }
}
