//! Each quirk, beside the releases that have it.
//!
//! For releases that the tests do not run on, these come from reading the sources or from trying them. Where we do not
//! know which release made a change, `crates/host/src/magick/formulas.rs` asks the loaded host instead.

use super::version::{Major, Version};
use Releases::{All, Before, Between, No, Since};
use serde::{Deserialize, Serialize};

/// Some releases of one series.
#[derive(Clone, Copy)]
enum Releases {
    All,
    No,
    Before(Version),
    Since(Version),
    /// From the first up to, but not including, the second.
    Between(Version, Version),
}

impl Releases {
    fn contain(self, version: Version) -> bool {
        match self {
            All => true,
            No => false,
            Before(end) => version < end,
            Since(start) => version >= start,
            Between(start, end) => (start..end).contains(&version),
        }
    }
}

/// Declares the fields of [`Quirks`]. Each names the releases of ImageMagick 6 that have the quirk, and then those of
/// 7. Both must be given, because a change reaches each series at its own release.
macro_rules! quirks {
    ($($(#[$doc:meta])+ $field:ident: $six:expr, $seven:expr;)*) => {
        /// What one host does, wherever hosts differ.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
        pub struct Quirks {
            $($(#[$doc])+ pub $field: bool,)*
        }

        impl Quirks {
            /// What the sources of a release do. A distribution may have patched them, so the host
            /// layer corrects the fields that it can ask the loaded library about.
            pub fn of(version: Version) -> Self {
                let has = |six: Releases, seven: Releases| match version.major() {
                    Major::Six => six.contain(version),
                    Major::Seven => seven.contain(version),
                };
                Self { $($field: has($six, $seven),)* }
            }
        }
    };
}

impl Quirks {
    /// What the pixel API does: it follows the newest ImageMagick 7 that is known, except that its
    /// mean square of a pixel is a sample like any other.
    pub fn for_pixel_api() -> Self {
        Self { grayscale_leaves_squares_unscaled: false, ..Self::of(Version(7, 1, 2, 29)) }
    }
}

quirks! {
    // ---- All operations.

    /// The channels to change are an argument of the call, rather than traits of the image. Each
    /// operation then has its own rule for alpha, and opacity can be selected even if it is unused.
    channels_are_an_argument: All, No;
    /// The guarded reciprocal of a tiny negative number is negative.
    reciprocal_keeps_sign: Before(Version(6, 9, 13, 26)), Before(Version(7, 1, 2, 0));
    /// The host's compiler has fused products with the sums that they feed, so that `a * b + c` is rounded once. That
    /// is so on aarch64 and for `x86-64-v3`. It depends on the build, not on the release, so the host is asked.
    fuses_arithmetic: No, No;
    /// A shared image that changes its layout gets a new cache twice in a row.
    unsharing_opens_twice: No, All;
    /// A thread is given as few as 64 rows, rather than 128. This changes only our estimates.
    threads_take_few_rows: All, No;

    // ---- Convolution.

    /// An image has a `bias` field, which applies where `convolve:bias` is not set.
    images_have_a_bias: All, No;
    /// For a radius such as 2.6, Debian makes a Gaussian kernel of even width, with some entries unset.
    gaussian_may_be_unset: All, No;
    /// A one-column kernel loses the taps that follow a NaN entry.
    column_stops_at_a_gap: All, No;
    /// Plain sums of a one-column kernel are scaled up by the share of its entries that are NaN.
    column_sums_make_up_for_gaps: No, All;
    /// Plain sums of any kernel are scaled up by the share of its entries that are NaN.
    plain_sums_make_up_for_gaps: No, Before(Version(7, 1, 0, 46));
    /// Alpha-weighted sums of any kernel are scaled up by the share of its entries that are NaN.
    weighted_sums_make_up_for_gaps: All, Before(Version(7, 1, 0, 46));
    /// Plain sums of a one-column kernel are divided by the sum of its entries.
    column_is_normalised: No, Before(Version(7, 0, 10, 23));
    /// Unsharp masking reads its blurred image without fetching the pixels, so it is wrong if that image is on disk. The
    /// fix came after 7.1.0-10, and by 7.1.0-19.
    unsharp_uses_unfetched_pixels: No, Before(Version(7, 1, 0, 19));

    // ---- Rotational blur and local contrast.

    /// Rotational blur weights by alpha whenever there is one, and does not ask for the Blend trait.
    rotational_blur_always_weights: No, All;
    /// A negative angle gets as many taps as a positive one. Distributions have patched that in, so the host is asked.
    arc_ignores_its_sign: No, No;
    /// Local contrast works out its reach from the radius in float.
    local_contrast_float_reach: Before(Version(6, 9, 12, 98)), Before(Version(7, 1, 1, 16));
    /// Local contrast holds its strength as a float.
    local_contrast_float_strength: Since(Version(6, 9, 12, 98)), No;
    /// Local contrast computes luma, its sums and the gain in float.
    local_contrast_float_sums: All, Before(Version(7, 1, 1, 16));
    /// Local contrast may round a sample times its gain to float, before it rounds that to a whole number.
    local_contrast_may_round_twice: Before(Version(6, 9, 11, 60)), Before(Version(7, 0, 10, 60));
    /// The reach and strength of local contrast changed somewhere among these releases, and we do not know where.
    local_contrast_is_unknown: Between(Version(6, 9, 11, 61), Version(6, 9, 12, 98)), No;

    // ---- Despeckle, wavelet denoise and noise.

    /// Despeckle drops the fractions of float samples first, and compares in float.
    despeckle_truncates: All, No;
    /// Wavelet details shrink in double rather than in float.
    wavelet_shrinks_in_double: Before(Version(6, 9, 12, 94)), Before(Version(7, 1, 1, 16));
    /// The noise level of each wavelet level is a double rather than a float.
    wavelet_noise_is_double: All, No;
    /// The last sum of wavelet denoise is a float.
    wavelet_sums_in_float: All, No;
    /// Wavelet denoise also changes the black of a CMYK image.
    wavelet_denoises_black: All, No;
    /// A gray image has three equal colour samples, rather than one.
    gray_has_three_samples: All, No;
    /// Enhance truncates its results, copies black without comparing it, and refuses an image smaller than its window.
    enhance_truncates: All, No;

    // ---- Resize.

    /// A scale factor is a true quotient, rather than a product with a reciprocal. The last bit can
    /// change the order of the passes, and the default filter.
    resize_divides: All, Before(Version(7, 1, 0, 51));
    /// Whether a scale factor is a true quotient cannot be told from the release number, so the host must be asked.
    /// Only the older releases of this series divide.
    resize_division_is_unknown: All, No;
    /// A filter's distances are divided by its blur, rather than multiplied by the blur's reciprocal.
    filter_divides_by_blur: All, Before(Version(7, 0, 10, 62));
    /// The library exports `AcquireResizeFilter`, so that we can use its own filters.
    exports_resize_filters: All, No;
    /// There is a CubicSpline filter.
    has_cubic_spline: No, All;
    /// There are the two Magic Kernel Sharp filters.
    has_magic_kernels: No, Since(Version(7, 1, 1, 40));
    /// A resize adds itself to the property `hdrgm:Transform` of an image that has an HDR gain map.
    records_gain_map_resize: No, Since(Version(7, 1, 2, 26));
    /// The record in `hdrgm:Transform` has a form that we do not know.
    gain_map_record_is_unknown: No, Since(Version(7, 1, 2, 28));

    // ---- Thumbnail.

    /// A small thumbnail is sampled to five times its size and then resized. The newer way samples to four times,
    /// averages down to twice, and then resizes.
    thumbnail_has_two_stages: Before(Version(6, 9, 12, 41)), Before(Version(7, 1, 0, 21));
    /// These releases resample in a third way, or resize even a thumbnail that has its size already.
    thumbnail_is_unknown: Between(Version(6, 9, 12, 41), Version(6, 9, 12, 47)), Between(Version(7, 1, 0, 21), Version(7, 1, 0, 32));
    /// The ratios that choose the newer way's stages are quotients, rather than products with a reciprocal.
    thumbnail_divides: Before(Version(6, 9, 13, 28)), Before(Version(7, 1, 2, 2));

    // ---- Distort.

    /// Control points are fitted with a matrix of `long double`, whose rows are exchanged exactly.
    fits_in_long_double: Since(Version(6, 9, 13, 26)), Since(Version(7, 1, 2, 0));
    /// A tap whose squared distance has come out a little below zero is dropped.
    ellipse_drops_negative_radii: Between(Version(6, 9, 12, 78), Version(6, 9, 13, 12)), No;
    /// Without alpha, a pixel on a horizon depends on those before it in its row.
    horizon_needs_alpha: No, All;

    // ---- Morphology, statistics and other windows.

    /// A dilation leaves out kernel entries of exactly one half.
    dilation_leaves_out_halves: No, All;
    /// An erosion starts from the pixel itself, rather than from white. Early releases of 7 do not, so the host is asked.
    erosion_includes_the_pixel: No, All;
    /// An erosion or a dilation starts afresh after a NaN, rather than passing over it.
    nan_restarts_an_erosion: All, No;
    /// Iterations stop once fewer samples change than a pixel has, rather than once none does. The host is asked this too.
    changes_count_in_whole_pixels: No, All;
    /// A change of less than 10⁻¹² does not count as one.
    tiniest_changes_are_overlooked: No, All;
    /// Every statistic rounds samples to whole numbers within the range first, not only those that sort.
    statistics_take_keys: All, No;
    /// Bilateral blur takes its taps backwards. It reads past a window of even size, and has no weight for a white
    /// neighbour of a black pixel.
    bilateral_is_mirrored: No, Before(Version(7, 1, 2, 17));

    // ---- Intensity and histograms.

    /// The slope of the sRGB curve's straight part is a float.
    srgb_slope_is_float: Before(Version(6, 9, 12, 94)), Before(Version(7, 1, 1, 16));
    /// The intensity of an image with one channel is that channel, whatever the method.
    lone_channel_is_the_intensity: No, Since(Version(7, 0, 10, 1));
    /// `-grayscale MS` leaves the mean square in squared sample units.
    grayscale_leaves_squares_unscaled: No, All;
    /// A float sample is rounded to its histogram bin in double precision.
    bins_round_in_double: All, No;
    /// The host's histogram tables are small enough to be quick. This changes only our estimates.
    histograms_are_quick: All, No;
    /// A stretch divides by the distance between its points, rather than multiplying by a reciprocal.
    stretch_divides: All, No;
    /// In an integer build, a black point past the last pixel overflows.
    stretch_may_overflow: No, All;
    /// A stretch changes a colormap's component even where it leaves that channel's samples alone.
    stretch_maps_the_whole_colormap: No, All;
    /// A stretch finds out whether an image is gray through `SetImageGray`.
    stretch_calls_set_image_gray: All, Before(Version(7, 1, 0, 5));
    /// The type that `SetImageGray` sets outlasts the stretch.
    stretch_keeps_the_gray_type: Since(Version(6, 9, 13, 0)), No;
    /// A stretch records its points in the property `histogram:contrast-stretch`.
    stretch_records_its_points: No, Since(Version(7, 1, 0, 44));

    // ---- Function and modulate.

    /// Arcsin may divide by a width of zero.
    arcsin_may_divide_by_zero: All, Before(Version(7, 0, 11, 3));
    /// Saturation in HSL and HSV is a quotient, rather than a product with a guarded reciprocal.
    saturation_divides: All, Before(Version(7, 0, 11, 2));
    /// A hue that rounds to one whole turn gives black in HSL and HSV.
    full_turn_is_black: All, Before(Version(7, 1, 1, 16));
    /// `-modulate ,120` takes the missing brightness for 0, rather than for 100.
    missing_brightness_is_zero: Before(Version(6, 9, 12, 26)), Before(Version(7, 1, 0, 11));

    // ---- Colourspaces.

    /// Lab's white is (0.950456, 1, 1.088754), rather than (0.95047, 1, 1.08883).
    lab_white_is_old: Before(Version(6, 9, 12, 3)), Before(Version(7, 0, 11, 3));
    /// Linear gray mixes the colours first, and puts the result through the sRGB curve.
    linear_gray_mixes_first: Before(Version(6, 9, 12, 9)), Before(Version(7, 0, 11, 9));
    /// LCHab multiplies Lab's two axes by 255.
    chroma_is_multiplied: Before(Version(6, 9, 13, 7)), Before(Version(7, 1, 1, 29));
    /// LCHab divides the chroma, which is the length of Lab's two axes together, by 255.
    chroma_is_divided: All, Before(Version(7, 1, 1, 29));
    /// XYZ has matrices of 16 digits, and a colour outside sRGB is lifted until no sample is negative.
    xyz_has_long_matrices: Since(Version(6, 9, 13, 22)), Since(Version(7, 1, 1, 44));
    /// Oklab scales the entries of its matrices, rather than the samples.
    oklab_scales_its_matrices: No, Since(Version(7, 1, 1, 45));

    // ---- Tone.

    /// Sigmoidal contrast goes through a table, even for floats.
    sigmoid_has_a_table: All, No;
    /// Gamma goes through a table, even for floats.
    gamma_has_a_table: No, All;
    /// `evaluate:clamp` clips the results of `-evaluate`. That came after 7.0.11-14, and by 7.1.0-10.
    evaluate_may_clamp: No, Since(Version(7, 1, 0, 10));
    /// InverseLog subtracts 1 from its power, rather than from its exponent.
    inverse_log_subtracts_last: All, Before(Version(7, 1, 1, 16));
    /// The median of frames sorts their pixels by falling luma, rather than by the rising sum of their samples.
    median_sorts_by_luma: All, No;
    /// Colorize truncates its results without clipping them, blends opacity, and leaves black alone.
    colorize_truncates: All, No;
    /// A colour matrix has alpha in its fourth place and black in its fifth, rather than the reverse.
    matrix_has_alpha_before_black: All, No;
    /// A Hald table is interpolated by the settings of the image, rather than by its own.
    hald_follows_the_image: All, No;

    // ---- Writing files.

    /// A float sample of a Q16 host is rounded to a byte in float, rather than in double.
    bytes_round_in_float: Since(Version(6, 9, 12, 94)), Since(Version(7, 1, 1, 16));
    /// The gray that a coder writes is a sum of floats, rather than of doubles.
    luma_is_float: All, Before(Version(7, 1, 1, 16));

    // ---- Composite.

    /// The formulas work on opacities and on inverted CMYK, and the settings decide on clipping.
    composite_uses_opacity: All, No;
    /// Over between opaque images copies the samples, if the source lies strictly inside the canvas.
    opaque_over_copies: All, No;
    /// A gray canvas becomes sRGB.
    composite_colours_a_gray_canvas: Before(Version(6, 9, 10, 85)), No;
    /// Dissolve takes each sample from one image or the other, at random.
    dissolve_is_random: No, Between(Version(7, 1, 2, 16), Version(7, 1, 2, 18));
    /// CopyAlpha takes the source's intensity even if the source has an alpha.
    copy_alpha_takes_intensity: No, Between(Version(7, 1, 2, 16), Version(7, 1, 2, 19));
    /// Multiply also multiplies the alphas.
    multiply_multiplies_alphas: No, Before(Version(7, 1, 0, 14));
    /// Src takes the source's colours as they are, and its virtual pixels outside it.
    src_copies: No, Since(Version(7, 1, 2, 0));
    /// The blending operators have the newer formulas, in which colours are not premultiplied.
    composite_unpremultiplies: No, Since(Version(7, 1, 2, 16));
    /// The newer formula for Screen adds the parts of each image that the other does not cover.
    screen_adds_the_rest: No, Since(Version(7, 1, 2, 28));
    /// Several blending operators limit their colours to the range first. Divide has a third formula, which we lack.
    blends_are_limited: No, Since(Version(7, 1, 2, 28));

    // ---- Comparing and drawing.

    /// The metric AE counts the pixels in which any one channel differs by the fuzz. Other releases add the channels up.
    absolute_error_counts_pixels: Since(Version(6, 9, 11, 60)), Between(Version(7, 0, 10, 62), Version(7, 1, 2, 0));
    /// The metric PSNR is in decibels, rather than a share of some greatest value.
    psnr_is_in_decibels: Before(Version(6, 9, 13, 22)), Before(Version(7, 1, 1, 44));
    /// A mean error is divided by the number of channels that both images have, rather than by the first image's.
    errors_are_of_shared_channels: No, Since(Version(7, 1, 2, 28));
    /// For a mean squared error, two alphas are subtracted as floats, rather than as doubles.
    alpha_gap_is_float: No, Before(Version(7, 1, 1, 16));
    /// `-compare` highlights the pixels that `IsFuzzyEquivalencePixel` tells apart.
    highlights_go_by_likeness: No, Since(Version(7, 1, 2, 0));
    /// A gradient to the south is as long as the image is wide.
    south_gradient_goes_by_the_width: All, Before(Version(7, 1, 0, 0));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_series_changes_at_its_own_release() {
        let is_zero = |version| Quirks::of(version).missing_brightness_is_zero;
        let releases =
            [Version(6, 9, 12, 25), Version(6, 9, 12, 26), Version(7, 1, 0, 10), Version(7, 1, 0, 11)];
        assert_eq!(releases.map(is_zero), [true, false, true, false]);
    }

    #[test]
    fn the_composites_that_we_cannot_match_have_their_releases() {
        let is_random = |patch| Quirks::of(Version(7, 1, 2, patch)).dissolve_is_random;
        assert_eq!([15, 16, 17, 18].map(is_random), [false, true, true, false]);
        let colours = |patch| Quirks::of(Version(6, 9, 10, patch)).composite_colours_a_gray_canvas;
        assert_eq!([84, 85].map(colours), [true, false]);
    }

    #[test]
    fn a_span_of_releases_includes_its_start_but_not_its_end() {
        let is_unknown = |(micro, patch)| Quirks::of(Version(6, 9, micro, patch)).local_contrast_is_unknown;
        assert_eq!([(11, 60), (11, 61), (12, 97), (12, 98)].map(is_unknown), [false, true, true, false]);
    }
}
