//! A hook round the GIF encoder, which only notes that it is running.
//!
//! The encoder asks for one frame's palette at a time. While it runs, the links of that frame's list are sound, and no other thread
//! works on the frames. At any other time neither need be so.

use super::look_ahead::Writing;
use crate::codecs::format::{encoder_of, name_of};
use process::importers;
use process::loader::Library;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// It takes settings, a list of images, and in ImageMagick 7 an exception.
type Encoder = unsafe extern "C-unwind" fn(usize, usize, usize) -> u32;

/// Each host, and its encoder. A process rarely has more than one.
static HOSTS: [(OnceLock<Library>, AtomicUsize); 3] = [const { (OnceLock::new(), AtomicUsize::new(0)) }; 3];
const HOOKS: [Encoder; 3] = [encode::<0>, encode::<1>, encode::<2>];

unsafe extern "C-unwind" fn encode<const HOST: usize>(
    settings: usize,
    images: usize,
    exception: usize,
) -> u32 {
    let _writing = Writing::begin();
    // SAFETY: the hook is in place only once the encoder is known, and the call is passed on.
    unsafe { std::mem::transmute::<usize, Encoder>(HOSTS[HOST].1.load(Relaxed))(settings, images, exception) }
}

/// Puts the hook round the encoder of a format, if that is GIF.
///
/// # Safety
/// `format` is null, or is a `MagickInfo` that is about to be registered.
pub unsafe fn register(format: *mut u8) {
    // SAFETY: as the caller promises.
    if unsafe { name_of(format) } != b"GIF" {
        return;
    }
    importers::each(c"RegisterGIFImage", &["gif.", "libMagickCore"], |coder| {
        // GraphicsMagick lacks this function, and has another struct.
        let Some(core) = coder.provider(c"MagickCoreGenesis") else { return };
        // SAFETY: as the caller promises.
        let encoder = unsafe { encoder_of(format) };
        let mut places = HOSTS.iter().zip(HOOKS).filter(|_| coder.addresses().contains(encoder));
        if let Some((host, hook)) = places.find(|(host, _)| *host.0.get_or_init(|| core) == core) {
            host.1.store(std::mem::replace(encoder, hook as usize), Relaxed);
        }
    });
}
