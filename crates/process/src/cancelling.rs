//! Keeping `pthread_cancel` away from our frames. It unwinds the thread's stack, and aborts the process if that meets a
//! guard against panics.

use libc::c_int;

const DISABLED: c_int = 1;

unsafe extern "C" {
    fn pthread_setcancelstate(state: c_int, before: *mut c_int) -> c_int;
}

/// Runs `work`, which does not panic. A request to cancel this thread waits for the first chance after that.
pub fn put_off<T>(work: impl FnOnce() -> T) -> T {
    let mut before = 0;
    // SAFETY: only this thread's state changes.
    unsafe { pthread_setcancelstate(DISABLED, &raw mut before) };
    let result = work();
    // SAFETY: this restores the state that was read above.
    unsafe { pthread_setcancelstate(before, &raw mut before) };
    result
}
