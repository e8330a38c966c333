//! Statuses, the thread's message, and the guard around every export.

use base::error::{Error, Kind, Reason, Result};
use base::panics;
use std::cell::Cell;
use std::ffi::{CStr, c_char, c_int};

/// 0 is success. A positive status means "do it on the CPU", and a negative one "your arguments are
/// wrong"; statuses added later will keep to that. A call that fails leaves its destination untouched.
pub type maccel_status = c_int;

pub const MACCEL_OK: maccel_status = 0;
/// Acceleration is switched off, the program is privileged, or the process's limits leave no room for the call. Or a
/// source lies on an OpenCL device that this process can no longer use, because of a fork or of the device's failures.
pub const MACCEL_NO_DEVICE: maccel_status = 1;
/// The request is sound, but past a limit of this library or of the device.
pub const MACCEL_UNSUPPORTED: maccel_status = 2;
/// The device failed, or stopped answering.
pub const MACCEL_DEVICE_FAILED: maccel_status = 3;
/// An argument is wrong. The message names it.
pub const MACCEL_INVALID_ARGUMENT: maccel_status = -1;

// With no destructor, it can be used while the thread exits.
thread_local!(static MESSAGE: Cell<[c_char; 512]> = const { Cell::new([0; 512]) });
// The reason that goes with the message, while there is one.
thread_local!(static REASON: Cell<Reason> = const { Cell::new(Reason::InternalError) });

/// The library's version, such as "1.2.3".
#[unsafe(no_mangle)]
pub extern "C" fn maccel_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

/// Why this thread's last call that returned a status failed, or "" if it succeeded. It names the argument at fault,
/// as in "stride is shorter than a row". If two images do not go together, it gives both formats or both sizes.
///
/// The text stays until the thread's next such call. It is for people, and its wording may change between releases.
#[unsafe(no_mangle)]
pub extern "C" fn maccel_message() -> *const c_char {
    MESSAGE.with(|message| message.as_ptr().cast())
}

/// As much of `text` as fits, in whole characters, followed by NULs.
pub(super) fn c_text<const N: usize>(text: &str) -> [c_char; N] {
    let end = (0..N.min(text.len() + 1)).rfind(|&end| text.is_char_boundary(end)).unwrap_or(0);
    let mut chars = [0; N];
    chars.iter_mut().zip(&text.as_bytes()[..end]).for_each(|(to, &byte)| *to = byte as c_char);
    chars
}

/// The body of every export that returns a status. No panic escapes.
pub(super) fn guard(work: impl FnOnce() -> Result<()>) -> maccel_status {
    let Err(error) = panics::catch(work) else {
        MESSAGE.set(c_text(""));
        return MACCEL_OK;
    };
    MESSAGE.set(c_text(&error.to_string()));
    REASON.set(error.reason());
    match error.kind {
        Kind::Invalid => MACCEL_INVALID_ARGUMENT,
        Kind::NoDevice => MACCEL_NO_DEVICE,
        Kind::Unsupported | Kind::NotWorthIt => MACCEL_UNSUPPORTED,
        Kind::DeviceFailed | Kind::Abandoned | Kind::Cancelled | Kind::Unfinished => MACCEL_DEVICE_FAILED,
    }
}

/// The reverse of [`guard`], for an export that calls another and has just got this status.
pub(super) fn outcome(status: maccel_status) -> Result<()> {
    let kind = match status {
        MACCEL_OK => return Ok(()),
        MACCEL_INVALID_ARGUMENT => Kind::Invalid,
        MACCEL_NO_DEVICE => Kind::NoDevice,
        MACCEL_UNSUPPORTED => Kind::Unsupported,
        _ => Kind::DeviceFailed,
    };
    let bytes = MESSAGE.get().map(|c| c.to_ne_bytes()[0]);
    let text = CStr::from_bytes_until_nul(&bytes).unwrap_or_default();
    Err(Error::worded(REASON.get(), text.to_string_lossy().into_owned().into()).with_kind(kind))
}

/// Refuses the argument `name` with `fault` if `condition` holds.
pub(super) fn refuse_if(condition: bool, name: &str, fault: &str) -> Result<()> {
    if condition {
        return Err(Error::invalid(format!("{name} {fault}")));
    }
    Ok(())
}

/// Refuses a pointer that cannot be to a `T`.
pub(super) fn check_pointer<T>(name: &str, pointer: *const T) -> Result<()> {
    refuse_if(pointer.is_null(), name, "is NULL")?;
    refuse_if(!pointer.is_aligned(), name, "is misaligned")
}

/// The caller's array. Bound `count` first.
pub(super) unsafe fn array<'a, T>(name: &str, start: *const T, count: usize) -> Result<&'a [T]> {
    if count == 0 {
        return Ok(&[]);
    }
    check_pointer(name, start)?;
    // SAFETY: the API's contract.
    Ok(unsafe { std::slice::from_raw_parts(start, count) })
}

/// Refuses a number that is not from 0 to 1.
pub(super) fn share(name: &str, value: f64) -> Result<f64> {
    refuse_if(!(0.0..=1.0).contains(&value), name, "is not a number from 0 to 1").map(|()| value)
}

/// What the constant `value` stands for.
pub(super) fn choice<T: Copy>(name: &str, value: u32, choices: &[(u32, T)]) -> Result<T> {
    let found = choices.iter().find(|choice| choice.0 == value);
    found
        .map(|choice| choice.1)
        .ok_or_else(|| Error::invalid(format!("{name} has the unknown value {value}")))
}

/// Reads the `size` that a struct which can grow starts with, and checks that it covers a `T`.
pub(super) unsafe fn declared_size<T>(name: &str, pointer: *const T) -> Result<usize> {
    check_pointer(name, pointer)?;
    // SAFETY: the API's contract.
    let size = unsafe { pointer.cast::<usize>().read() };
    refuse_if(!(size_of::<T>()..=4096).contains(&size), name, "has a size field that is not its size")?;
    Ok(size)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_text_is_cut_between_characters() {
        assert_eq!(c_text::<4>("abcd").map(|c| c as u8), *b"abc\0");
        assert_eq!(c_text::<4>("abé").map(|c| c as u8), *b"ab\0\0");
    }
}
