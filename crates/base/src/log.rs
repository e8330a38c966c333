//! The only code in the libraries that writes to standard error.

use std::fmt::Arguments;

/// Prints a line in one `write`, so that threads do not interleave and a forked child inherits no lock.
/// Callers ask the settings whether logging is on.
pub fn line(message: Arguments<'_>) {
    // A failed write loses only this line.
    let _ = rustix::io::write(rustix::stdio::stderr(), format!("magick-accel: {message}\n").as_bytes());
}
