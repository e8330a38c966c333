//! The functions that a host's JPEG coder calls in place of libjpeg's.
//!
//! Any call of libjpeg may end in the coder's error handler, which jumps back into the coder. So no function here has
//! anything to drop while it calls libjpeg or raises an error. A thread that is cancelled inside libjpeg unwinds through
//! them too.

use super::coder::Coder;
use super::{READ, WRITE, check, read, write};
use crate::codecs::trial;
use crate::magick::RowLoop;
use crate::names;
use base::error::Result;
use base::panics;
use executor::Pipeline;
use jpeg::Libjpeg;
use jpeg::libjpeg::{Compressing, Decompressing, Message, Raw};
use once_cell::race::OnceBox;
use process::importers::{self, Importer};
use std::cell::RefCell;
use std::ffi::{CStr, c_int, c_uint};
use std::sync::atomic::Ordering::Relaxed;

/// Each of the hooked functions takes an object and at most two more arguments, and returns at most a number.
type Function = unsafe extern "C-unwind" fn(Raw, usize, usize) -> c_uint;

/// Those that clean up come first, so that they are in place if any other is.
const HOOKED: [&CStr; 8] = [
    c"jpeg_destroy_decompress",
    c"jpeg_destroy_compress",
    c"jpeg_finish_decompress",
    c"jpeg_finish_compress",
    c"jpeg_read_header",
    c"jpeg_start_compress",
    c"jpeg_start_decompress",
    c"jpeg_write_scanlines",
];

/// A coder, and libjpeg's own functions in the order of [`HOOKED`].
struct Hooked {
    coder: Coder,
    real: [Function; 8],
}

/// A process rarely has more than one host. Each place has hooks of its own, which is how they know their coder.
static CODERS: [OnceBox<Hooked>; 3] = [const { OnceBox::new() }; 3];
const HOOKS: [[Function; 8]; 3] = [hooks::<0>(), hooks::<1>(), hooks::<2>()];

const fn hooks<const C: usize>() -> [Function; 8] {
    [
        destroy::<C, 0>,
        destroy::<C, 1>,
        finish::<C, 2>,
        finish::<C, 3>,
        read_header::<C, 4>,
        start_compress::<C, 5>,
        start_decompress::<C, 6>,
        write_scanlines::<C, 7>,
    ]
}

/// Hooks each JPEG coder: a module called `jpeg.so`, or MagickCore itself if the coder is built into it. Only that
/// library's import slots change. So libtiff and PHP's GD never come near us, and `-Bsymbolic` does not matter.
pub fn attach() {
    importers::each(c"RegisterJPEGImage", &["jpeg.", "libMagickCore"], |importer| _ = attach_to(importer));
}

fn attach_to(importer: &Importer<'_>) -> Option<()> {
    // GraphicsMagick lacks the first of these.
    let (core, libjpeg) = (importer.provider(c"MagickCoreGenesis")?, importer.provider(HOOKED[0])?);
    let found: Vec<_> = HOOKED.iter().map(|name| libjpeg.symbol(name)).collect::<Option<_>>()?;
    // SAFETY: each of these functions can be called so.
    let real = std::array::from_fn(|i| unsafe {
        std::mem::transmute::<process::loader::Symbol, Function>(found[i])
    });
    let claim = |place: &'static OnceBox<Hooked>| {
        &place.get_or_init(|| Box::new(Hooked { coder: Coder::new(core, libjpeg), real })).coder
    };
    let (place, coder) =
        CODERS.iter().map(claim).enumerate().find(|(_, it)| (it.core, it.libjpeg) == (core, libjpeg))?;
    if !importer.has(c"MagickCoreGenesis") {
        coder.module.store(importer.symbol(c"RegisterJPEGImage")?.addr().get(), Relaxed);
    }
    importer.redirect(&std::array::from_fn::<_, 8, _>(|i| (HOOKED[i], HOOKS[place][i] as usize)));
    Some(())
}

fn hooked(place: usize) -> &'static Hooked {
    CODERS[place].get().expect("a coder has its place before it has hooks")
}

/// How an attempt has left the coder's loop.
#[derive(Default)]
pub(super) struct Aftermath {
    pub steering: Option<RowLoop>,
    /// The error to raise, if the call can neither finish nor decline.
    pub failure: Option<Message>,
}

/// A loop that is being steered, by the address of its libjpeg object.
struct Steered {
    object: Raw,
    steering: RowLoop,
    /// Whether we have done its work, of which libjpeg's object knows nothing.
    is_done: bool,
}

// A progress monitor may itself read or write a file, so there can be several.
thread_local!(static STEERED: RefCell<Vec<Steered>> = const { RefCell::new(Vec::new()) });

/// Gives the default if the thread is ending, and its list is gone.
fn with_steered<T: Default>(work: impl FnOnce(&mut Vec<Steered>) -> T) -> T {
    STEERED.try_with(|all| work(&mut all.borrow_mut())).unwrap_or_default()
}

fn take_steered(object: Raw) -> Option<Steered> {
    with_steered(|all| all.iter().position(|it| it.object == object).map(|place| all.swap_remove(place)))
}

/// Tries to do a loop's work, and logs how that went. Returns whether it is done, unless it raises an error.
///
/// # Safety
/// `object` is the coder's, and no Rust frame above this one has anything to drop.
unsafe fn attempt(
    name: &str,
    coder: &Coder,
    object: Raw,
    work: impl Fn(&Libjpeg, &mut Pipeline, &mut Aftermath) -> Result<()> + Copy,
) -> bool {
    let (is_done, failure) = {
        let mut aftermath = Aftermath::default();
        let call = |pipeline: &mut Pipeline| {
            names::check_wanted(name).and_then(|()| work(coder.library()?, pipeline, &mut aftermath))
        };
        let is_done = with_steered(|_| true) && trial::attempt(name, call);
        with_steered(|all| {
            all.extend(aftermath.steering.map(|steering| Steered { object, steering, is_done }))
        });
        (is_done, aftermath.failure)
    };
    // SAFETY: as the caller promises.
    failure.inspect(|message| unsafe { message.throw(object) });
    is_done
}

// Each hook has the preconditions of the function that it replaces. `C` is the coder's place, and `F` the function's.

unsafe extern "C-unwind" fn read_header<const C: usize, const F: usize>(
    object: Raw,
    a: usize,
    b: usize,
) -> c_uint {
    // A monitor that has jumped out of the coder, as Ruby's can, may have left a loop whose image is long gone.
    std::mem::forget(take_steered(object));
    // SAFETY: the arguments are passed on, and the object then has its headers.
    unsafe {
        let result = hooked(C).real[F](object, a, b);
        if trial::is_on() {
            let _ = panics::catch(|| {
                check::settle_reading(&Decompressing::new(hooked(C).coder.library()?, object))
            });
        }
        result
    }
}

unsafe extern "C-unwind" fn start_decompress<const C: usize, const F: usize>(
    object: Raw,
    a: usize,
    b: usize,
) -> c_uint {
    let Hooked { coder, real } = hooked(C);
    // SAFETY: the arguments are passed on, and the object is then started.
    unsafe {
        let result = real[F](object, a, b);
        // libjpeg gives up on starting if the coder cannot read a comment or a profile between two scans.
        if result == 0 {
            return 0;
        }
        attempt(READ, coder, object, |library, pipeline, aftermath| {
            let view = Decompressing::new(library, object);
            let place = view.past_the_source();
            read::run((coder, library), view, &|| coder.image(place), pipeline, aftermath)
        });
        result
    }
}

unsafe extern "C-unwind" fn start_compress<const C: usize, const F: usize>(
    object: Raw,
    a: usize,
    b: usize,
) -> c_uint {
    // As in `read_header`.
    std::mem::forget(take_steered(object));
    let Hooked { coder, real } = hooked(C);
    // SAFETY: the object has a destination, and the arguments are passed on.
    unsafe {
        if trial::is_on() {
            let _ = panics::catch(|| check::settle_writing(&Compressing::new(coder.library()?, object)));
        } else if coder.library().is_err() {
            // We cannot tell an unknown library's first row from its others, so the decline is logged here.
            attempt(WRITE, coder, object, |_, _, _| Ok(()));
        }
        real[F](object, a, b)
    }
}

/// By the first row, the coder has written its comments and its profiles.
unsafe extern "C-unwind" fn write_scanlines<const C: usize, const F: usize>(
    object: Raw,
    rows: usize,
    count: usize,
) -> c_uint {
    let Hooked { coder, real } = hooked(C);
    // SAFETY: the object has been started, and the arguments are passed on.
    unsafe {
        let is_first =
            coder.library().is_ok_and(|library| Compressing::new(library, object).rows_given() == 0);
        let is_done = is_first
            && count as c_int == 1
            && attempt(WRITE, coder, object, |library, pipeline, aftermath| {
                let view = Compressing::new(library, object);
                write::run(
                    (coder, library),
                    &view,
                    &|| coder.image(view.past_the_destination()),
                    pipeline,
                    aftermath,
                )
            });
        if is_done { 1 } else { real[F](object, rows, count) }
    }
}

unsafe extern "C-unwind" fn finish<const C: usize, const F: usize>(
    object: Raw,
    a: usize,
    b: usize,
) -> c_uint {
    let is_done = with_steered(|all| all.iter().any(|it| it.object == object && it.is_done));
    // SAFETY: the arguments are passed on.
    if is_done { 1 } else { unsafe { hooked(C).real[F](object, a, b) } }
}

/// Every way out of the coder's loop passes here, before it uses its image again.
unsafe extern "C-unwind" fn destroy<const C: usize, const F: usize>(
    object: Raw,
    a: usize,
    b: usize,
) -> c_uint {
    if let Some(steered) = take_steered(object) {
        steered.steering.end();
    }
    // SAFETY: the arguments are passed on.
    unsafe { hooked(C).real[F](object, a, b) }
}
