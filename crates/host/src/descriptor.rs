//! The one description of each operation.
//!
//! The preload library's exports are generated from the descriptors. `magick-accel warm`, `maccel_warm`, the
//! benchmarks, and the tests under Oclgrind and in bands all take their calls from them.

use crate::fusing::Fusing;
use crate::magick::{Host, Image};
use crate::own_call::OwnCall;
use crate::pixel_function::PixelFunction;
use crate::registers::Registers;
use crate::request::Request;
use crate::signature::{Signature, Unread};
use base::error::{Reason, Result};
use base::release::{Major, Quirks, Version};
use plans::Work;
use plans::image::{Sample, Shape};
use std::ffi::CStr;

pub struct Descriptor {
    /// The name in the log and for `magick-accel warm`. Once released, it never changes. Descriptors may share one.
    pub name: &'static str,
    /// Whether the host's functions change their image and return a boolean, rather than a new image.
    pub in_place: bool,
    /// Whether they work on all frames of the image's list, and take no other argument but an exception. One that does so
    /// in place returns nothing.
    pub takes_a_list: bool,
    /// Whether its result has the host's distribution, rather than the host's samples.
    pub is_random: bool,
    pub fusing: Fusing,
    /// Whether the operation has no argument that could turn it down to nothing. A self-check in which the image comes
    /// out unchanged usually proves little: `-blur 0x0` would pass with any formula. With this set, such a check still
    /// counts for every call of its kind, as when DstOver meets an opaque canvas.
    pub has_no_strength: bool,
    /// Whether the module or the pixel API has it too, and not only the preload library.
    pub is_exported: bool,
    /// The tags under which the host reports this work to a progress monitor, one for each plan that runs. The last tag
    /// also serves any further plans.
    pub progress_tags: &'static [&'static CStr],
    /// The host's functions that we answer. An operation that only the pixel API has, has none.
    pub hooks: &'static [Hook],
    /// Its `maccel_*` functions, if it has any.
    pub pixel_api: &'static [PixelFunction],
    /// Typical calls. Together they use every program that ordinary calls do.
    pub samples: &'static [SampleCall],
    /// More options of `convert`, which take the kernels' other paths. They suit an image of any size.
    pub variants: &'static [&'static str],
    /// The shortest side of an image that the operation takes.
    pub least_side: usize,
    /// Whether the operation works on a CMYK image in every host. The tests leave that case out if it does not.
    pub takes_cmyk: bool,
    /// Whether ImageMagick 6 never writes the result's opacity if the image has no transparency. Those samples are then
    /// arbitrary, so comparisons skip them.
    pub leaves_unused_opacity_unset: bool,
    /// The first release that is known to have its options.
    pub since: Version,
}

/// One function of the host, and its signature in each series that has it.
pub struct Hook {
    pub symbol: &'static CStr,
    six: Option<Signature>,
    /// For a function whose arguments travel otherwise in an HDRI build of ImageMagick 6.
    six_with_floats: Option<Signature>,
    seven: Option<Signature>,
    /// Whether ImageMagick 6 has a function of this name that only reads a string, and then calls another.
    pub takes_text_on_six: bool,
    /// Says whether a call is this operation's at all, given its image and its registers. See [`Self::only_if`].
    pub(crate) concerns: Option<Concerns>,
    /// Where several operations hook one function, a call goes to the first of them that takes it.
    pub takes: fn(&Registers) -> bool,
}

/// # Safety
/// The registers hold the arguments of the hook's function.
type Concerns = unsafe fn(&Image, &Registers) -> bool;

pub struct SampleCall {
    /// The name in benchmarks. No two samples have the same.
    pub name: &'static str,
    /// The call as options of `convert` on one image, with no space inside a word.
    pub options: &'static str,
    /// The same call without a host.
    plan: fn(Shape, Quirks) -> Result<Work>,
}

impl Descriptor {
    /// The values of the fields that most descriptors leave out.
    pub(crate) const USUAL: Self = Self {
        name: "",
        in_place: false,
        takes_a_list: false,
        is_random: false,
        fusing: Fusing::MayBeFarOff,
        has_no_strength: false,
        is_exported: true,
        progress_tags: &[],
        hooks: &[],
        pixel_api: &[],
        samples: &[],
        variants: &[],
        least_side: 1,
        takes_cmyk: true,
        leaves_unused_opacity_unset: false,
        since: Version(6, 0, 0, 0),
    };

    /// The same for an operation that only the preload library has.
    pub(crate) const HOOKS_ONLY: Self = Self { is_exported: false, ..Self::USUAL };

    /// The same for one that only moves samples, as `-flip` does. It has no arithmetic that a host could fuse.
    pub(crate) const MOVING: Self = Self { fusing: Fusing::Harmless, ..Self::HOOKS_ONLY };

    /// The same for one that changes each pixel of the caller's image by itself, as `-level` does.
    pub(crate) const POINTWISE: Self = Self { in_place: true, ..Self::HOOKS_ONLY };

    /// The options of every sample and every variant.
    pub fn all_options(&self) -> impl Iterator<Item = &'static str> {
        self.samples.iter().map(|sample| sample.options).chain(self.variants.iter().copied())
    }

    /// Whether this release has it.
    pub fn is_in(&self, version: Version) -> bool {
        !self.hooks.is_empty() && version >= self.since
    }

    /// Hands a call of the function `symbol` to its binding.
    ///
    /// # Safety
    /// The registers hold the function's arguments, and the first is the request's image.
    pub(crate) unsafe fn call_binding(
        &self,
        request: &mut Request,
        symbol: &'static CStr,
        registers: Registers,
    ) -> Result<usize> {
        let signature = self.signature(symbol, request.image.host)?;
        // SAFETY: as the caller promises, and the request ends before the call does.
        unsafe {
            request.own_call = Some(OwnCall::new(symbol, registers, signature.exception(), self.in_place));
            (signature.call)(request, &mut Unread::new(registers))
        }
    }

    /// The signature that one of its hooks has in a host.
    pub(crate) fn signature(&self, symbol: &CStr, host: &Host) -> Result<Signature> {
        let hook = self.hooks.iter().find(|hook| hook.symbol == symbol);
        let signature =
            hook.and_then(|hook| hook.signature(host.version.major(), host.sample == Sample::F32));
        signature.ok_or(Reason::SeriesLacksFunction.into())
    }
}

impl Hook {
    const fn new(symbol: &'static CStr, six: Option<Signature>, seven: Option<Signature>) -> Self {
        Self {
            symbol,
            six,
            six_with_floats: six,
            seven,
            takes_text_on_six: false,
            concerns: None,
            takes: |_| true,
        }
    }

    /// A function that has the same signature in both series.
    pub(crate) const fn shared(symbol: &'static CStr, signature: Signature) -> Self {
        Self::new(symbol, Some(signature), Some(signature))
    }

    /// A function that has one signature in ImageMagick 6, and another in 7.
    pub(crate) const fn each(symbol: &'static CStr, six: Signature, seven: Signature) -> Self {
        Self::new(symbol, Some(six), Some(seven))
    }

    /// A function that only ImageMagick 6 has.
    pub(crate) const fn six(symbol: &'static CStr, signature: Signature) -> Self {
        Self::new(symbol, Some(signature), None)
    }

    /// A function that only ImageMagick 7 has.
    pub(crate) const fn seven(symbol: &'static CStr, signature: Signature) -> Self {
        Self::new(symbol, None, Some(signature))
    }

    /// A function that we answer in ImageMagick 7. In 6 it only parses a string and then calls another hooked function,
    /// so there it goes to the host, and is not logged.
    pub(crate) const fn seven_or_text(symbol: &'static CStr, signature: Signature) -> Self {
        Self { takes_text_on_six: true, ..Self::seven(symbol, signature) }
    }

    pub(crate) const fn or_with_floats(self, six: Signature) -> Self {
        Self { six_with_floats: Some(six), ..self }
    }

    /// For a function that also does things that we never do, as `SetImageAlphaChannel` does for `-alpha off`. The
    /// calls that `concerns` rejects go to the host, and are not logged.
    pub(crate) const fn only_if(self, concerns: Concerns) -> Self {
        Self { concerns: Some(concerns), ..self }
    }

    /// For a function that several operations share: this one gets only the calls that `takes` accepts, as quarter
    /// turns do of `RotateImage`. `takes` may look only at arguments that have the same place in both series.
    pub(crate) const fn when(self, takes: fn(&Registers) -> bool) -> Self {
        Self { takes, ..self }
    }

    pub fn signature(&self, major: Major, has_floats: bool) -> Option<Signature> {
        match major {
            Major::Six if has_floats => self.six_with_floats,
            Major::Six => self.six,
            Major::Seven => self.seven,
        }
    }
}

impl SampleCall {
    pub(crate) const fn new(
        name: &'static str,
        options: &'static str,
        plan: fn(Shape, Quirks) -> Result<Work>,
    ) -> Self {
        Self { name, options, plan }
    }

    /// Plans the call as the pixel API would. All of its inputs have this shape.
    pub fn work(&self, shape: Shape) -> Result<Work> {
        (self.plan)(shape, Quirks::for_pixel_api())
    }
}
