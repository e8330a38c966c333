//! The hooked functions, from their arguments to what they return.

use super::call::{Call, Interception, Operations, PALETTE};
use super::outer::{self, Unfolding};
use super::steps::Steps;
use super::{NAME, admission};
use crate::magick::arrays::has_many_pixels;
use crate::magick::{Image, Options, abi};
use crate::names;
use crate::self_check::{self, Running};
use base::error::{Error, Kind, Reason, Result, decline_if};
use base::panics;
use executor::{Pipeline, Span};
use process::forwarding::keeping_errno;
use process::loader::Library;
use std::cell::Cell;

#[derive(Clone, Copy, PartialEq)]
pub enum Function {
    QuantizeImage,
    QuantizeImages,
    RemapImage,
    RemapImages,
    SetImageType,
    PosterizeImage,
    PosterizeImageChannel,
    CompressImageColormap,
}

impl Function {
    /// Which of its arguments is the image. The quantizer's own functions take their options first.
    pub const fn image_argument(self) -> usize {
        matches!(self, Self::QuantizeImage | Self::QuantizeImages | Self::RemapImage | Self::RemapImages)
            as usize
    }

    /// Which is the exception, in ImageMagick 7.
    fn exception_argument(self) -> usize {
        match self {
            Self::CompressImageColormap => 1,
            Self::QuantizeImage | Self::QuantizeImages | Self::SetImageType => 2,
            _ => 3,
        }
    }

    /// # Safety
    /// The words are the function's arguments, of which `image` is one.
    unsafe fn call(self, image: &Image, words: [usize; 4]) -> Result<Call> {
        let host = image.host;
        // SAFETY: as the caller promises.
        let (options, palette) =
            unsafe { (|| Options::read(host, words[0] as _), || Image::new(words[2] as _)) };
        let posterize = |channels, levels, dither| Call::Posterize {
            levels,
            channels,
            options: Options::of_argument(host, dither as u32),
        };
        Ok(match self {
            Self::RemapImage => Call::Remap(options()?, palette()?),
            Self::RemapImages if words[2] != 0 => Call::RemapList(options()?, palette()?),
            Self::QuantizeImages | Self::RemapImages if image.and_following().nth(1).is_some() => {
                Call::QuantizeList(options()?)
            }
            Self::QuantizeImage | Self::QuantizeImages | Self::RemapImages => Call::Quantize(options()?),
            Self::SetImageType => Call::SetType(words[1] as u32),
            Self::PosterizeImage => posterize(abi::DEFAULT_CHANNELS.on(host), words[1], words[2]),
            Self::PosterizeImageChannel => posterize(words[1] as u32, words[2], words[3]),
            Self::CompressImageColormap => Call::Compress,
        })
    }
}

thread_local! {
    /// Whether a call has arrived during a self-check.
    static HAS_ARRIVED: Cell<bool> = const { Cell::new(false) };
    /// The latest host that was asked, and whether it hides its inner calls.
    static HIDES: Cell<Option<(Library, bool)>> = const { Cell::new(None) };
}

/// Tries to answer a call, and gives what the function should return. With `None` the host gets the call.
///
/// # Safety
/// The words are the arguments of that function in `library`.
pub unsafe fn answer(
    function: Function,
    library: Library,
    words: [usize; 4],
    interception: Interception,
) -> Option<bool> {
    if self_check::is_running() {
        HAS_ARRIVED.set(true);
        return None;
    }
    if function == Function::SetImageType && !outer::is_palette_type(words[1] as u32) {
        return None;
    }
    let (operations, is_outer) = (Operations(interception), function.image_argument() == 0);
    let read = || {
        names::check_wanted(NAME)?;
        // SAFETY: as the caller promises.
        unsafe {
            let image = Image::of_host_in(library, words[function.image_argument()])?;
            let exception = if image.host.is7() { words[function.exception_argument()] } else { 0 };
            if image.host.is7() {
                image.check_exception(exception as _)?;
            }
            Ok((function.call(&image, words)?, image, exception))
        }
    };
    let (call, image, exception) = match keeping_errno(|| panics::catch(read)) {
        Ok(arguments) => arguments,
        Err(_) if is_outer => return None,
        Err(error) => return executor::attempt(NAME, |_| Err::<bool, _>(error.clone())).ok(),
    };
    let outcome =
        if is_outer { unfold(&image, &call, operations)? } else { quantize(&image, &call, operations) };
    if outcome.as_ref().is_err_and(|error| !matches!(error.kind, Kind::Cancelled | Kind::Unfinished)) {
        return None;
    }
    // SAFETY: as the caller promises.
    unsafe {
        if !image.pass_complaints_to(exception as _)
            && let Err(error @ Error { kind: Kind::Unfinished, .. }) = &outcome
        {
            image.raise(exception as _, error);
        }
    }
    Some(outcome.unwrap_or(false))
}

fn quantize(image: &Image, call: &Call, operations: Operations) -> Result<bool> {
    executor::attempt(NAME, |pipeline| {
        let images = call.images(image);
        let behaviours = admission::admit(&images, call, operations, pipeline)?;
        decline_if(!image.report_progress(c"Classify/Image", 0, image.size().1), Reason::Cancelled)?;
        let mut steps = Steps::new(call.options().expect("it is no outer call"), behaviours, operations);
        let outcome = pipeline.run_codec(image.size(), || steps.make(image, call).map(|()| steps.areas()));
        // A conversion that finds no room loses the pixels.
        let is_lost = images.iter().chain(call.palette()).any(|image| image.store().is_none());
        outcome
            .map(|()| true)
            .map_err(|error| if is_lost { error.with_kind(Kind::Unfinished) } else { error })
    })
}

/// Gives `None` if the host's own function will do as well. Only the inner calls are logged, unless the outer one declines.
fn unfold(image: &Image, call: &Call, operations: Operations) -> Option<Result<bool>> {
    let is_needed = match *call {
        Call::SetType(kind) => outer::makes_palette(image, kind),
        Call::Compress => outer::has_small_palette(image),
        _ => true,
    };
    let admit = || admission::admit(std::slice::from_ref(image), call, operations, &mut Pipeline::default());
    let prepare = || match is_needed && hides_inner_calls(image)? {
        true => admit().map(Some),
        // The inner call has a turn of its own, so a decline here needs no word.
        false if rounds_slowly(image, call) => Ok(admit().ok()),
        false => Ok(None),
    };
    let inner = |image: &Image, call: &Call| match quantize(image, call, operations) {
        Ok(_) => true,
        Err(Error { kind: Kind::Cancelled | Kind::Unfinished, .. }) => false,
        Err(_) => call.by_host(image).unwrap_or(false),
    };
    let outcome = keeping_errno(|| Span::prepare(NAME, prepare)).transpose()?;
    let outcome = outcome.and_then(|behaviours| {
        panics::catch(|| Unfolding { behaviours, operations, inner: &inner }.make(image, call))
    });
    Some(outcome.or_else(|error| executor::attempt(NAME, |_| Err(error.clone()))))
}

/// Whether a call is worth unfolding in any host, because a table rounds the samples to their levels much sooner than
/// ImageMagick 6 does. A progress monitor would miss that step.
fn rounds_slowly(image: &Image, call: &Call) -> bool {
    matches!(call, Call::Posterize { levels: 1..=65536, .. })
        && !image.host.is7()
        && has_many_pixels(image.size())
        && image.is_in_memory()
        && image.get(abi::PROGRESS_MONITOR) == 0
}

/// Has the host give one pixel a palette, and looks whether its quantizer's call comes to us.
fn hides_inner_calls(image: &Image) -> Result<bool> {
    let library = image.host.library;
    if let Some((_, hides)) = HIDES.get().filter(|latest| latest.0 == library) {
        return Ok(hides);
    }
    let (_running, pixel) = (Running::begin(), image.blank((1, 1))?);
    pixel.switch_dither_off();
    // A gray one would take longer.
    pixel.paint(&pixel.stored_shape()?, |_, _, channel| (channel % 3) as f64)?;
    HAS_ARRIVED.set(false);
    Call::SetType(PALETTE.on(image.host)).by_host(&pixel)?;
    HIDES.set(Some((library, !HAS_ARRIVED.get())));
    Ok(!HAS_ARRIVED.get())
}
