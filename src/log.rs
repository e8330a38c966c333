//! The only code in the libraries that writes to standard error.

use crate::settings;
use std::fmt::Arguments;

/// Prints a line if logging is on.
pub fn line(message: Arguments<'_>) {
    if settings::get().log {
        always(message);
    }
}

/// Prints a line in one `write`, so that threads do not interleave and a fork inherits no lock.
pub fn always(message: Arguments<'_>) {
    let text = format!("magick-accel: {message}\n");
    // SAFETY: the pointer and length describe `text`. A failed write loses only a log line.
    unsafe { libc::write(libc::STDERR_FILENO, text.as_ptr().cast(), text.len()) };
}
