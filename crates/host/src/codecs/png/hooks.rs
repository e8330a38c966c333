//! The functions that are called in place of libpng's and the pixel cache's by a host's PNG coder, and in place of zlib's by
//! that libpng.
//!
//! A hook passes its call on, unless this thread is inside the coder with an image that we have admitted. So another
//! user of the same libpng, such as PHP's GD, gets what it would without us.
//!
//! Any call of libpng may end in the coder's error handler, which jumps back into the coder. So a hook has nothing to drop
//! while it forwards a call. A thread that is cancelled in there unwinds through it too.

use super::{read, survey, write};
use crate::codecs::format::{encoder_of, name_of};
use once_cell::race::OnceBox;
use process::importers::{self, Importer};
use process::loader::{self, Library};
use std::ffi::CStr;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

/// No hooked function has more arguments than this, and each of those is a word. For a function with fewer, the rest are
/// whatever the registers and the stack hold.
type Arguments = [usize; 9];
type Function =
    unsafe extern "C-unwind" fn(usize, usize, usize, usize, usize, usize, usize, usize, usize) -> usize;

/// A call that has arrived at a hook.
pub(super) struct Arrival {
    pub coder: &'static Coder,
    pub hook: Hook,
    pub arguments: Arguments,
}

impl Arrival {
    /// # Safety
    /// The arguments are as they came, or suit the function as well.
    pub unsafe fn forward(&self) -> usize {
        // SAFETY: as the caller promises.
        unsafe { self.coder.call(self.hook, &self.arguments) }
    }
}

macro_rules! hooks {
    ($($hook:ident = $name:literal => $handler:path,)*) => {
        #[derive(Clone, Copy, PartialEq)]
        pub(super) enum Hook { $($hook,)* }

        const NAMES: &[&CStr] = &[$($name,)*];

        /// Each coder has functions of its own, which is how they know it.
        const fn entrances<const CODER: usize>() -> [Function; NAMES.len()] {
            [$({
                #[allow(clippy::too_many_arguments)]
                unsafe extern "C-unwind" fn enter<const CODER: usize>(
                    a: usize, b: usize, c: usize, d: usize, e: usize, f: usize, g: usize, h: usize, i: usize,
                ) -> usize {
                    let coder = CODERS[CODER].get().expect("a coder has its place before it has hooks");
                    // SAFETY: a handler has the preconditions of the function that it replaces.
                    unsafe { $handler(Arrival { coder, hook: Hook::$hook, arguments: [a, b, c, d, e, f, g, h, i] }) }
                }
                enter::<CODER>
            },)*]
        }
    };
}

// Each paragraph is a range that `Coder::lead` puts in place in this order, and so begins with the hooks that clean up.
hooks! {
    Checksum = c"crc32" => write::checksum,
    Inflate = c"inflate" => read::inflate,
    Deflate = c"deflate" => write::deflate,
    DeflateInit = c"deflateInit2_" => write::start_deflating,

    DestroyReader = c"png_destroy_read_struct" => read::destroy,
    ReadEnd = c"png_read_end" => read::end,
    ReadRow = c"png_read_row" => read::row,
    UpdateInfo = c"png_read_update_info" => read::settle,
    SetSwap = c"png_set_swap" => read::swap_bytes,
    DestroyWriter = c"png_destroy_write_struct" => write::destroy,
    WriteRow = c"png_write_row" => write::row,
    SetFilter = c"png_set_filter" => write::set_filter,
    SetHeader = c"png_set_IHDR" => write::set_header,
    CreateReader = c"png_create_read_struct_2" => read::create,
    CreateWriter = c"png_create_write_struct_2" => write::create,

    // Only ImageMagick 6 has the first of these.
    Indices = c"GetAuthenticIndexQueue" => survey::indices,
    Store = c"SyncAuthenticPixels" => store,
    Look = c"GetVirtualPixels" => survey::fetch,
    Fetch = c"GetAuthenticPixels" => fetch,

    // Older releases do not call this one.
    Depth = c"GetImageDepth" => survey::depth,

    // This one has no slot. It is the `encoder` of each format whose name begins with PNG.
    Encode = c"" => survey::encode,
}

/// A host's PNG coder, with the libraries that it calls.
pub(super) struct Coder {
    pub core: Library,
    pub libpng: Library,
    pub zlib: Library,
    /// The function that each hook replaces.
    real: [AtomicUsize; NAMES.len()],
    /// The first and the last address of its module, or of MagickCore. A module can be loaded again elsewhere.
    addresses: [AtomicUsize; 2],
    /// `-Bsymbolic` hides its calls of the pixel cache, if it is part of MagickCore.
    shows_its_loops: AtomicBool,
    fingerprint: OnceBox<u64>,
}

/// A process rarely has more than one host.
static CODERS: [OnceBox<Coder>; 3] = [const { OnceBox::new() }; 3];
const ENTRANCES: [[Function; NAMES.len()]; 3] = [entrances::<0>(), entrances::<1>(), entrances::<2>()];

impl Coder {
    /// Calls the function that a hook replaces.
    ///
    /// # Safety
    /// The arguments suit it.
    pub unsafe fn call(&self, hook: Hook, arguments: &[usize]) -> usize {
        let [a, b, c, d, e, f, g, h, i] = std::array::from_fn(|i| arguments.get(i).copied().unwrap_or(0));
        // SAFETY: as the caller promises, and a hook is in place only once its function is known.
        unsafe {
            std::mem::transmute::<usize, Function>(self.real[hook as usize].load(Relaxed))(
                a, b, c, d, e, f, g, h, i,
            )
        }
    }

    /// Whether its encoder has a hook.
    pub fn has_survey(&self) -> bool {
        self.real[Hook::Encode as usize].load(Relaxed) != 0
    }

    /// A hash of the code of the coder, of libpng and of zlib.
    pub fn fingerprint(&self) -> u64 {
        let parts =
            [&self.addresses[0], &self.real[Hook::ReadRow as usize], &self.real[Hook::Deflate as usize]];
        let hash = || {
            parts
                .iter()
                .fold(0, |hash: u64, part| (hash ^ loader::fingerprint(part.load(Relaxed))).rotate_left(2))
        };
        *self.fingerprint.get_or_init(|| Box::new(hash()))
    }

    /// Leads a library's calls of the functions from `first` to `last` to the hooks of the coder in this place.
    fn lead(&self, importer: &Importer<'_>, (first, last): (Hook, Hook), place: usize) -> bool {
        let hook = |i: usize| {
            self.real[i].store(importer.symbol(NAMES[i])?.addr().get(), Relaxed);
            Some((NAMES[i], ENTRANCES[place][i] as usize))
        };
        let hooks: Option<Vec<_>> = (first as usize..=last as usize).map(hook).collect();
        hooks.is_some_and(|hooks| importer.redirect(&hooks))
    }
}

pub fn attach() {
    importers::each(c"RegisterPNGImage", &["png.", "libMagickCore"], |importer| _ = attach_to(importer));
}

fn attach_to(importer: &Importer<'_>) -> Option<()> {
    // GraphicsMagick lacks the first of these.
    let (core, libpng) = (importer.provider(c"MagickCoreGenesis")?, importer.provider(c"png_read_row")?);
    let zlib = importer.with_provider(c"png_read_row", |libpng| libpng.provider(c"deflate"))??;
    let new = || {
        let (real, addresses, shows_its_loops, fingerprint) = Default::default();
        Box::new(Coder { core, libpng, zlib, real, addresses, shows_its_loops, fingerprint })
    };
    let places = || CODERS.iter().map(|place| place.get_or_init(new)).enumerate();
    let (place, coder) = places().find(|(_, it)| (it.core, it.libpng) == (core, libpng))?;
    coder.addresses[0].store(importer.addresses().start, Relaxed);
    coder.addresses[1].store(importer.addresses().end - 1, Relaxed);
    // Two hosts may share a libpng, whose slots then stay with the first.
    let (owner, _) = places().find(|(_, it)| it.libpng == libpng)?;
    let zlibs = |libpng: &Importer<'_>| coder.lead(libpng, (Hook::Checksum, Hook::DeflateInit), owner);
    if importer.with_provider(c"png_read_row", zlibs)?
        && coder.lead(importer, (Hook::DestroyReader, Hook::CreateWriter), place)
    {
        let first = if importer.symbol(NAMES[Hook::Indices as usize]).is_some() {
            Hook::Indices
        } else {
            Hook::Store
        };
        coder.shows_its_loops.store(coder.lead(importer, (first, Hook::Fetch), place), Relaxed);
        coder.lead(importer, (Hook::Depth, Hook::Depth), place);
    }
    Some(())
}

/// Puts a hook round the encoder of a format, if that is a kind of PNG.
///
/// # Safety
/// `format` is null, or is a `MagickInfo` that is about to be registered.
pub unsafe fn register(format: *mut u8) {
    // SAFETY: as the caller promises.
    unsafe {
        if !name_of(format).starts_with(b"PNG") {
            return;
        }
        let encoder = encoder_of(format);
        for (coder, entrances) in CODERS.iter().map_while(OnceBox::get).zip(ENTRANCES) {
            let [first, last] = coder.addresses.each_ref().map(|address| address.load(Relaxed));
            if coder.shows_its_loops.load(Relaxed) && (first..=last).contains(encoder) {
                let real = std::mem::replace(encoder, entrances[Hook::Encode as usize] as usize);
                coder.real[Hook::Encode as usize].store(real, Relaxed);
            }
        }
    }
}

// Both the reader and the writer make these two calls.

unsafe fn fetch(call: Arrival) -> usize {
    // SAFETY: the call is passed on.
    unsafe { if read::is_at_work_on(call.arguments[0]) { read::fetch(call) } else { survey::fetch(call) } }
}

unsafe fn store(call: Arrival) -> usize {
    read::restore_width(call.arguments[0]);
    // SAFETY: the call is passed on.
    unsafe { survey::store(call) }
}
