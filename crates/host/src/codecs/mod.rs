//! Reading and writing files, and making palettes. `docs/internals/codecs.md` has an overview.
//!
//! The host's coder keeps everything but the pixels: policy, limits, markers, properties and warnings. We take over its
//! calls of the codec's library.
//!
//! | Module | Job |
//! |---|---|
//! | `jpeg`, `png` | The hooks in each coder, and what they do |
//! | [`quantize`] | The hooks on the quantizer, which coders and programs call alike |
//! | `format` | The description of a format that the host registers |
//! | `gate`, `trial` | Admission and the self-check, for any codec |
//! | `lending` | Lending an image's rows to a codec's threads, wherever its pixel cache lies |
//! | `widening`, `narrowing` | The loop's own work: from a file's bytes to the host's samples, and back |

mod format;
mod gate;
mod jpeg;
mod lending;
mod narrowing;
mod png;
pub mod quantize;
mod trial;
mod widening;

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Release};

/// Hooks the coders that have been loaded since the last call. It calls nothing of the host's. Nor does it read the
/// settings, which a script may still set after ImageMagick has started.
pub fn attach() {
    static SEEN: AtomicU64 = AtomicU64::new(0);
    let _ = base::panics::catch(|| {
        let generation = process::objects::generation();
        // Another thread must not go on to use a coder that this one has yet to hook, so both may do the work.
        if SEEN.load(Acquire) != generation {
            jpeg::attach();
            png::attach();
            SEEN.store(generation, Release);
        }
        Ok(())
    });
}

/// [`attach`], for a format that is about to be registered. Its encoder may get a hook too.
///
/// # Safety
/// `format` is null, or is the host's `MagickInfo`.
pub unsafe fn register(format: *mut u8) {
    attach();
    // SAFETY: as the caller promises.
    let _ = base::panics::catch(|| unsafe {
        png::register(format);
        quantize::register(format);
        Ok(())
    });
}
