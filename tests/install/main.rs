//! Each way to install: `make install`, the Debian package, and the archives of `make dist`.

#[path = "../support/mod.rs"]
mod support;

mod archives;
mod checks;
mod from_source;
