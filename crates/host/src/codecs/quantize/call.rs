//! A call of one of the hooked functions, apart from its image, and the calls that we make of the host for it.

use crate::magick::abi::{self, ABSENT, Code};
use crate::magick::{Image, Options};
use crate::registers::{Real, Registers};
use base::error::{Reason, Result};
use process::loader::{Library, Symbol};
use std::ffi::CStr;

/// Calls the function of this name and address in a library, as if a program had: our hooks may answer it.
pub type Interception = unsafe fn(Library, &CStr, Symbol, Registers) -> usize;

pub(super) const PALETTE: Code = Code::new("PaletteType", 4, 4);
// The two series name these otherwise.
pub(super) const PALETTE_ALPHA: Code = Code::new("PaletteType + 1", 5, 5);
pub(super) const PALETTE_BILEVEL_ALPHA: Code = Code::new("OptimizeType + 1", 11, 11);

pub(super) const TRANSPARENT: Code = Code::new("TransparentColorspace", 3, 24);

/// The colourspaces whose components the host takes for red, green and blue.
const KINDS_OF_RGB: [Code; 6] =
    [abi::SRGB, abi::RGB, abi::GRAY, abi::LINEAR_GRAY, TRANSPARENT, Code::new("scRGBColorspace", 29, 22)];

/// Only some releases count these among them.
const WIDE_GAMUTS: [Code; 3] = [
    Code::new("DisplayP3Colorspace", ABSENT, 35),
    Code::new("Adobe98Colorspace", ABSENT, 36),
    Code::new("ProPhotoColorspace", ABSENT, 37),
];

#[derive(Clone)]
pub(super) enum Call {
    Quantize(Options),
    /// For a list of several images, which share one palette.
    QuantizeList(Options),
    /// These two take the image whose colours are the palette.
    Remap(Options, Image),
    RemapList(Options, Image),
    SetType(u32),
    /// ImageMagick 7 takes the channels from the image.
    Posterize {
        levels: usize,
        channels: u32,
        options: Options,
    },
    Compress,
}

impl Call {
    /// An outer call has none.
    pub fn options(&self) -> Option<Options> {
        match *self {
            Self::Quantize(options) | Self::QuantizeList(options) => Some(options),
            Self::Remap(options, _) | Self::RemapList(options, _) => Some(options),
            _ => None,
        }
    }

    /// Options with the dither that an outer call will ask for.
    pub fn inner_options(&self, image: &Image) -> Options {
        match *self {
            Self::Posterize { options, .. } => options,
            Self::SetType(_) => image.options_for_type(),
            _ => Options::new(quantize::Method::Riemersma),
        }
    }

    pub fn palette(&self) -> Option<&Image> {
        if let Self::Remap(_, palette) | Self::RemapList(_, palette) = self { Some(palette) } else { None }
    }

    /// The images that it changes, given the one in its arguments.
    pub fn images(&self, first: &Image) -> Vec<Image> {
        match self {
            Self::QuantizeList(_) | Self::RemapList(..) => first.and_following().collect(),
            _ => vec![first.clone()],
        }
    }

    /// Makes the call with the host's own function, and says whether that has succeeded.
    pub fn by_host(&self, image: &Image) -> Result<bool> {
        let (host, subject, exception) = (image.host, image.as_word(), image.exception_as_word());
        let call = |name, words: &[usize]| {
            // SAFETY: each call below has the arguments of its function. ImageMagick 6 ignores the exception.
            function(image, name).map(|function| unsafe { registers(words, 0.0).call(function) } as u32 != 0)
        };
        let with = |name, options: &Options, palette: Option<&Image>| {
            let info = options.to_info(host);
            call(
                name,
                &[info.as_ptr() as usize, subject, palette.map_or(exception, Image::as_word), exception],
            )
        };
        match self {
            Self::Quantize(options) => with(c"QuantizeImage", options, None),
            Self::QuantizeList(options) => with(c"QuantizeImages", options, None),
            Self::Remap(options, palette) => with(c"RemapImage", options, Some(palette)),
            Self::RemapList(options, palette) => with(c"RemapImages", options, Some(palette)),
            &Self::SetType(kind) => call(c"SetImageType", &[subject, kind as usize, exception]),
            &Self::Posterize { levels, channels, options } => {
                match (host.is7(), options.as_argument(host) as usize) {
                    (true, dither) => call(c"PosterizeImage", &[subject, levels, dither, exception]),
                    (false, dither) => {
                        call(c"PosterizeImageChannel", &[subject, channels as usize, levels, dither])
                    }
                }
            }
            Self::Compress => call(c"CompressImageColormap", &[subject, exception]),
        }
    }
}

fn function(image: &Image, name: &CStr) -> Result<Symbol> {
    image.host.library.symbol(name).ok_or_else(|| Reason::HostLacksSymbol.with(&[&name.to_string_lossy()]))
}

fn registers(words: &[usize], real: f64) -> Registers {
    Registers {
        words: std::array::from_fn(|i| words.get(i).copied().unwrap_or(0)),
        reals: [Real::of(real); 4],
    }
}

/// The other operations that the quantizer calls for. Each runs, or declines, on its own. Like the host, we mostly ignore
/// whether one has succeeded.
#[derive(Clone, Copy)]
pub(super) struct Operations(pub Interception);

impl Operations {
    /// The function takes the image, these words, at most one double, and in ImageMagick 7 an exception.
    fn call(self, name: &CStr, image: &Image, words: &[usize], real: f64) -> bool {
        let words = [&[image.as_word()], words, &[image.exception_as_word()]].concat();
        // SAFETY: each caller below gives the arguments of its function.
        let call =
            |function| unsafe { (self.0)(image.host.library, name, function, registers(&words, real)) };
        function(image, name).is_ok_and(|function| call(function) as u32 != 0)
    }

    pub fn convert(self, image: &Image, space: u32) -> bool {
        self.call(c"TransformImageColorspace", image, &[space as usize], 0.0)
    }

    pub fn normalize(self, image: &Image) {
        self.call(c"NormalizeImage", image, &[], 0.0);
    }

    /// Applies a threshold at half the range.
    pub fn threshold(self, image: &Image) {
        self.call(c"BilevelImage", image, &[], f64::from(image.host.range) / 2.0);
    }

    pub fn threshold_alpha(self, image: &Image) -> Result<()> {
        if image.host.is7() {
            return image.with_only_alpha(|| self.threshold(image));
        }
        let channel = abi::OPACITY_CHANNEL.on(image.host) as usize;
        self.call(c"BilevelImageChannel", image, &[channel], f64::from(image.host.range) / 2.0);
        Ok(())
    }
}

pub(super) fn is_kind_of_rgb(image: &Image) -> bool {
    KINDS_OF_RGB.iter().any(|&space| image.is(abi::COLORSPACE, space))
}

pub(super) fn is_wide_gamut(image: &Image, space: u32) -> bool {
    WIDE_GAMUTS.iter().any(|code| code.on(image.host) == space)
}

pub(super) fn is_gray_type(image: &Image, kind: u32) -> bool {
    abi::GRAY_TYPES.iter().any(|code| code.on(image.host) == kind)
}
