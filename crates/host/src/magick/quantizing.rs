//! The host's `QuantizeInfo`, and the small functions that its quantizer calls.

use super::abi::{self, ABSENT, Code, Field};
use super::functions::need;
use super::host::Host;
use super::image::{Image, allocated};
use base::error::{Result, ensure};
use quantize::Method;

const DITHER: Field<u32> = Field::new("dither", [13180, 13188, 13220], 804);

const BYTES: Code = Code::new("sizeof(QuantizeInfo)", 48, 40);
const NUMBER_COLORS: Code = Code::new("offsetof(QuantizeInfo, number_colors)", 0, 0);
const TREE_DEPTH: Code = Code::new("offsetof(QuantizeInfo, tree_depth)", 8, 8);
const IS_DITHERED: Code = Code::new("offsetof(QuantizeInfo, dither)", 16, ABSENT);
const SPACE: Code = Code::new("offsetof(QuantizeInfo, colorspace)", 20, 16);
const METHOD: Code = Code::new("offsetof(QuantizeInfo, dither_method)", 40, 20);
const MEASURES: Code = Code::new("offsetof(QuantizeInfo, measure_error)", 24, 24);
const SIGNATURE: Code = Code::new("offsetof(QuantizeInfo, signature)", 32, 32);

const DITHER_OPTIONS: Code = Code::new("MagickDitherOptions", 21, 23);
const NO_DITHER: Code = Code::new("NoDitherMethod", 1, 1);
const RIEMERSMA: Code = Code::new("RiemersmaDitherMethod", 2, 2);
const FLOYD_STEINBERG: Code = Code::new("FloydSteinbergDitherMethod", 3, 3);

/// What a `QuantizeInfo` says.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Options {
    /// For these two, 0 leaves the choice to the host.
    pub colours: usize,
    pub depth: usize,
    /// The colourspace to work in, in the host's numbering.
    pub space: Option<u32>,
    pub method: Method,
    /// Whether the tree is made for a dither. In ImageMagick 6 it can be, although the method is none.
    pub is_dithered: bool,
    pub measures_error: bool,
}

impl Options {
    /// The host's defaults, but for the dither.
    pub fn new(method: Method) -> Self {
        let is_dithered = method != Method::None;
        Self { colours: 256, depth: 0, space: None, method, is_dithered, measures_error: false }
    }

    /// The defaults with ImageMagick 6's switch for dithering, and with a `DitherMethod`. Any unknown one is Floyd-Steinberg.
    fn of_dither(host: &Host, is_on: bool, method: u32) -> Self {
        let options = Self::new(match method {
            _ if !is_on || method == NO_DITHER.on(host) => Method::None,
            _ if method == RIEMERSMA.on(host) => Method::Riemersma,
            _ => Method::FloydSteinberg,
        });
        Self { is_dithered: if host.is7() { options.is_dithered } else { is_on }, ..options }
    }

    /// The defaults with the last argument of `PosterizeImage`, which is a boolean in ImageMagick 6.
    pub fn of_argument(host: &Host, dither: u32) -> Self {
        if host.is7() {
            Self::of_dither(host, true, dither)
        } else {
            Self::of_dither(host, dither != 0, RIEMERSMA.on(host))
        }
    }

    /// That argument.
    pub fn as_argument(&self, host: &Host) -> u32 {
        if host.is7() { self.method_code(host) } else { self.is_dithered.into() }
    }

    fn method_code(&self, host: &Host) -> u32 {
        match self.method {
            Method::None => NO_DITHER.on(host),
            Method::Riemersma => RIEMERSMA.on(host),
            Method::FloydSteinberg => FLOYD_STEINBERG.on(host),
        }
    }

    /// # Safety
    /// `info` is null, or points to as many bytes as this host's `QuantizeInfo` has.
    pub unsafe fn read(host: &Host, info: *const u8) -> Result<Self> {
        ensure(!info.is_null(), "quantize_info is null")?;
        // SAFETY: as the caller promises.
        let bytes = unsafe { std::slice::from_raw_parts(info, BYTES.on(host) as usize) };
        let word =
            |field: Code| bytemuck::pod_read_unaligned::<usize>(&bytes[field.on(host) as usize..][..8]);
        let choice =
            |field: Code| bytemuck::pod_read_unaligned::<u32>(&bytes[field.on(host) as usize..][..4]);
        ensure(word(SIGNATURE) == abi::SIGNATURE, "quantize_info is not a QuantizeInfo")?;
        Ok(Self {
            colours: word(NUMBER_COLORS),
            depth: word(TREE_DEPTH),
            space: Some(choice(SPACE)).filter(|&space| space != 0),
            measures_error: choice(MEASURES) != 0,
            ..Self::of_dither(host, host.is7() || choice(IS_DITHERED) != 0, choice(METHOD))
        })
    }

    /// The host's `QuantizeInfo` for these.
    pub fn to_info(self, host: &Host) -> [usize; 6] {
        let mut info = [0; 6];
        for (field, word) in
            [(NUMBER_COLORS, self.colours), (TREE_DEPTH, self.depth), (SIGNATURE, abi::SIGNATURE)]
        {
            info[field.on(host) as usize / 8] = word;
        }
        let choices = [
            (SPACE, self.space.unwrap_or(0)),
            (METHOD, self.method_code(host)),
            (MEASURES, self.measures_error.into()),
        ];
        let switch = (!host.is7()).then_some((IS_DITHERED, self.is_dithered.into()));
        for (field, choice) in choices.into_iter().chain(switch) {
            bytemuck::cast_slice_mut(&mut info)[field.on(host) as usize / 4] = choice;
        }
        info
    }
}

impl Image {
    /// The options with which `SetImageType` makes a palette for this image.
    pub(crate) fn options_for_type(&self) -> Options {
        let (host, is_on) = (self.host, self.get(DITHER) != 0);
        match self.artifact(c"dither") {
            Some(name) => Options::of_dither(
                host,
                is_on || host.is7(),
                host.parse_option(DITHER_OPTIONS, &name).unwrap_or(0),
            ),
            None => Options::of_dither(host, is_on, RIEMERSMA.on(host)),
        }
    }

    pub(crate) fn switch_dither_off(&self) {
        self.set(DITHER, 0);
    }

    /// Gives the image the type Bilevel, if all its pixels are black or white.
    pub(crate) fn set_monochrome(&self) {
        // SAFETY: the image is the host's.
        unsafe { (self.host.functions.SetImageMonochrome)(self.raw(), self.exception()) };
    }

    /// Notes in the image how far its pixels lie from their entries.
    pub(crate) fn measure_palette_error(&self) -> Result<()> {
        // SAFETY: the image is the host's.
        allocated(unsafe { (self.host.functions.GetImageQuantizeError)(self.raw(), self.exception()) })
    }

    /// Runs `work` with only the alpha selected, in ImageMagick 7.
    pub(crate) fn with_only_alpha<T>(&self, work: impl FnOnce() -> T) -> Result<T> {
        let select = need(self.host.functions.SetImageChannelMask7.filter(|_| self.host.is7()))?;
        // SAFETY: this is ImageMagick 7. The function returns the whole of the mask that it replaces.
        unsafe {
            let mask = select(self.raw(), abi::OPACITY_CHANNEL.on(self.host).into());
            let result = work();
            select(self.raw(), mask);
            Ok(result)
        }
    }
}

impl Host {
    /// A linear sample in sRGB's curve.
    pub(crate) fn encode_gamma(&self, sample: f64) -> f64 {
        // SAFETY: the function has no preconditions.
        unsafe { (self.functions.EncodePixelGamma)(sample) }
    }
}
