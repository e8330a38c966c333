//! Every limit on what is accepted. `docs/reference/limits.md` states those that users may meet.

/// The longest side of an image, in pixels. It keeps a row's sample count within 32 bits.
pub const MAX_SIDE: usize = 1 << 24;

/// The most samples in a pixel: CMYK, a palette index and alpha.
pub const MAX_CHANNELS: usize = 6;

/// The longest side of a convolution kernel or a window, and the most taps of a motion blur. Local contrast may reach
/// half as far: its reach is the radius times the image's longer side, divided by 500.
pub const MAX_KERNEL_SIDE: usize = 16_385;

/// The most entries in a convolution kernel, or in a list of them.
pub const MAX_KERNEL_ENTRIES: usize = 1 << 20;

/// The most parameters of a function, which are the coefficients of a polynomial.
pub const MAX_FUNCTION_PARAMETERS: usize = 1024;

/// The most pixels in an image that is equalized or stretched. Counters have 32 bits.
pub const MAX_HISTOGRAM_PIXELS: usize = u32::MAX as usize;

/// The most passes in one convolution.
pub const MAX_PASSES: usize = 64;

/// The largest radius or sigma.
pub const MAX_RADIUS: f64 = 2_000.0;

/// The most bytes of compiled programs in the cache folder.
pub const MAX_CACHE_BYTES: u64 = 256 << 20;

/// The most compiled programs in the cache folder.
pub const MAX_CACHE_PROGRAMS: usize = 1024;

/// The largest entry of the cache folder, in bytes.
pub const MAX_CACHE_ENTRY_BYTES: u64 = 32 << 20;

/// The most plans that an executor runs as one sequence.
pub const MAX_SEQUENCE_PLANS: usize = 64;

/// The most angles along a rotational blur's arc. A full turn of a 120-megapixel image has 2,200.
pub const MAX_ARC_TAPS: usize = 1 << 16;

/// The shortest side on which a host's wavelet denoise stays within its rows and columns.
pub const LEAST_WAVELET_SIDE: usize = 32;

/// The largest threshold or softness of wavelet denoise.
pub const MAX_WAVELET_PARAMETER: f64 = 1e12;

/// The largest factor of Blend or Dissolve, where 1 is 100%.
pub const MAX_DISSOLVE: f64 = 1e6;

/// The largest value of `-evaluate LeftShift` and `RightShift`. The host doubles or halves a sample that many times,
/// and a double's range allows little more.
pub const MAX_SHIFT: f64 = 1_000.0;

/// The largest support or blur of a resize filter, and of their product.
pub const MAX_FILTER_SUPPORT: f64 = 1_000.0;

/// The largest beta of a Kaiser window. A little past it, the window's Bessel function overflows.
pub const MAX_KAISER_BETA: f64 = 700.0;

/// The most weights along one side of a resize: its new length times the filter's width in source pixels.
/// With Lanczos, that allows shrinking a side of about 690,000 pixels.
pub const MAX_RESIZE_WEIGHTS: usize = 1 << 22;

/// The largest attenuation of noise, of either sign.
pub const MAX_ATTENUATE: f64 = 1e6;

/// The most arguments of a distortion, four of which make a control point.
pub const MAX_DISTORT_ARGUMENTS: usize = 1 << 16;

/// The most taps that one pixel of a distortion may have. One work-item takes them all, and cannot be stopped.
/// That allows shrinking about 500 times.
pub const MAX_ELLIPSE_TAPS: usize = 1 << 22;

/// The most times that an erosion or a dilation is repeated.
pub const MAX_ITERATIONS: usize = MAX_SIDE;

/// The largest message to or from the server, in bytes. It holds the largest resize's weights.
pub const MAX_MESSAGE_BYTES: usize = 128 << 20;

/// The most connections that the server has open. Each is one call.
pub const MAX_CONNECTIONS: usize = 256;

/// The most calls that wait in each of the server's queues.
pub const MAX_WAITING_CALLS: usize = 64;
