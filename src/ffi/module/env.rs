//! The environment's functions.

use super::MagickCLEnv;

/// The token to pass to the `Compute*` functions. Never NULL. Starts nothing.
#[unsafe(no_mangle)]
pub extern "C" fn GetCurrentOpenCLEnv() -> MagickCLEnv {
    static TOKEN: u8 = 0;
    (&raw const TOKEN).cast_mut().cast()
}
