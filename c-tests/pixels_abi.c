// What compiled programs depend on: the pixel API's constants, struct layouts and signatures. A change
// to any of them stops this file from compiling. Add to it; never change what is here.
#include <magick_accel.h>

#define FIXED(name, value) typedef char name##_is_fixed[(name) == (value) ? 1 : -1]

FIXED(MACCEL_OK, 0); FIXED(MACCEL_NO_DEVICE, 1); FIXED(MACCEL_UNSUPPORTED, 2);
FIXED(MACCEL_DEVICE_FAILED, 3); FIXED(MACCEL_INVALID_ARGUMENT, -1);

FIXED(MACCEL_U8, 0x100); FIXED(MACCEL_U16, 0x200); FIXED(MACCEL_F32, 0x400); FIXED(MACCEL_S16, 0x800);
FIXED(MACCEL_ALPHA_LAST, 0x10); FIXED(MACCEL_BLUE_FIRST, 0x20); FIXED(MACCEL_GRAY, 0x1);
FIXED(MACCEL_GRAYA, 0x12); FIXED(MACCEL_RGB, 0x3); FIXED(MACCEL_RGBA, 0x14); FIXED(MACCEL_BGR, 0x23);
FIXED(MACCEL_BGRA, 0x34); FIXED(MACCEL_CMYK, 0x4); FIXED(MACCEL_CMYKA, 0x15);

FIXED(MACCEL_PRECISION_DEFAULT, 0); FIXED(MACCEL_PRECISION_EXACT, 1); FIXED(MACCEL_PRECISION_FAST, 2);

FIXED(MACCEL_BORDER_REPLICATE, 0); FIXED(MACCEL_BORDER_CONSTANT, 1); FIXED(MACCEL_BORDER_MIRROR, 2);
FIXED(MACCEL_BORDER_TILE, 3); FIXED(MACCEL_BORDER_UNDEFINED, 4);

FIXED(MACCEL_NO_ALPHA_WEIGHTING, 1);

FIXED(MACCEL_KIND_OTHER, 0); FIXED(MACCEL_KIND_CPU, 1); FIXED(MACCEL_KIND_GPU, 2);

FIXED(MACCEL_FILTER_DEFAULT, 0); FIXED(MACCEL_FILTER_POINT, 1); FIXED(MACCEL_FILTER_BOX, 2);
FIXED(MACCEL_FILTER_TRIANGLE, 3); FIXED(MACCEL_FILTER_HERMITE, 4); FIXED(MACCEL_FILTER_HANN, 5);
FIXED(MACCEL_FILTER_HAMMING, 6); FIXED(MACCEL_FILTER_BLACKMAN, 7); FIXED(MACCEL_FILTER_GAUSSIAN, 8);
FIXED(MACCEL_FILTER_QUADRATIC, 9); FIXED(MACCEL_FILTER_CUBIC, 10); FIXED(MACCEL_FILTER_CATROM, 11);
FIXED(MACCEL_FILTER_MITCHELL, 12); FIXED(MACCEL_FILTER_JINC, 13); FIXED(MACCEL_FILTER_SINC, 14);
FIXED(MACCEL_FILTER_SINC_FAST, 15); FIXED(MACCEL_FILTER_KAISER, 16); FIXED(MACCEL_FILTER_WELCH, 17);
FIXED(MACCEL_FILTER_PARZEN, 18); FIXED(MACCEL_FILTER_BOHMAN, 19); FIXED(MACCEL_FILTER_BARTLETT, 20);
FIXED(MACCEL_FILTER_LAGRANGE, 21); FIXED(MACCEL_FILTER_LANCZOS, 22); FIXED(MACCEL_FILTER_LANCZOS_SHARP, 23);
FIXED(MACCEL_FILTER_LANCZOS2, 24); FIXED(MACCEL_FILTER_LANCZOS2_SHARP, 25);
FIXED(MACCEL_FILTER_ROBIDOUX, 26); FIXED(MACCEL_FILTER_ROBIDOUX_SHARP, 27); FIXED(MACCEL_FILTER_COSINE, 28);
FIXED(MACCEL_FILTER_SPLINE, 29); FIXED(MACCEL_FILTER_LANCZOS_RADIUS, 30);
FIXED(MACCEL_FILTER_CUBIC_SPLINE, 31); FIXED(MACCEL_FILTER_MAGIC_KERNEL_SHARP_2013, 32);
FIXED(MACCEL_FILTER_MAGIC_KERNEL_SHARP_2021, 33);

FIXED(MACCEL_NOISE_UNIFORM, 1); FIXED(MACCEL_NOISE_GAUSSIAN, 2); FIXED(MACCEL_NOISE_MULTIPLICATIVE, 3);
FIXED(MACCEL_NOISE_IMPULSE, 4); FIXED(MACCEL_NOISE_LAPLACIAN, 5); FIXED(MACCEL_NOISE_POISSON, 6);
FIXED(MACCEL_NOISE_RANDOM, 7);

FIXED(MACCEL_HISTOGRAM_INTENSITY, 0); FIXED(MACCEL_HISTOGRAM_PER_CHANNEL, 1);

FIXED(MACCEL_FUNCTION_POLYNOMIAL, 0); FIXED(MACCEL_FUNCTION_SINUSOID, 1); FIXED(MACCEL_FUNCTION_ARCSIN, 2);
FIXED(MACCEL_FUNCTION_ARCTAN, 3);

FIXED(MACCEL_INTENSITY_REC709_LUMA, 0); FIXED(MACCEL_INTENSITY_REC709_LUMINANCE, 1);
FIXED(MACCEL_INTENSITY_REC601_LUMA, 2); FIXED(MACCEL_INTENSITY_REC601_LUMINANCE, 3);
FIXED(MACCEL_INTENSITY_AVERAGE, 4); FIXED(MACCEL_INTENSITY_BRIGHTNESS, 5);
FIXED(MACCEL_INTENSITY_LIGHTNESS, 6); FIXED(MACCEL_INTENSITY_MEAN_SQUARE, 7);
FIXED(MACCEL_INTENSITY_ROOT_MEAN_SQUARE, 8);

FIXED(MACCEL_MODEL_HSL, 0); FIXED(MACCEL_MODEL_HSB, 1); FIXED(MACCEL_MODEL_HSV, 2);

FIXED(MACCEL_COMPOSE_OVER, 0); FIXED(MACCEL_COMPOSE_MULTIPLY, 1); FIXED(MACCEL_COMPOSE_SCREEN, 2);
FIXED(MACCEL_COMPOSE_COLOR_DODGE, 3);

FIXED(MACCEL_ORIENTATION_UNDEFINED, 0); FIXED(MACCEL_ORIENTATION_TOP_LEFT, 1);
FIXED(MACCEL_ORIENTATION_TOP_RIGHT, 2); FIXED(MACCEL_ORIENTATION_BOTTOM_RIGHT, 3);
FIXED(MACCEL_ORIENTATION_BOTTOM_LEFT, 4); FIXED(MACCEL_ORIENTATION_LEFT_TOP, 5);
FIXED(MACCEL_ORIENTATION_RIGHT_TOP, 6); FIXED(MACCEL_ORIENTATION_RIGHT_BOTTOM, 7);
FIXED(MACCEL_ORIENTATION_LEFT_BOTTOM, 8);

// The layouts are those of 64-bit systems.
#define FIELD(type, field, offset, bytes) \
    typedef char type##_##field##_is_fixed[ \
        offsetof(type, field) == (offset) && sizeof((type *)0)->field == (bytes) ? 1 : -1]

FIELD(maccel_options, size, 0, 8);
FIELD(maccel_options, precision, 8, 4);
FIELD(maccel_options, flags, 12, 4);
FIELD(maccel_options, channels, 16, 4);
FIELD(maccel_options, threads, 20, 4);
FIELD(maccel_options, border, 24, 4);
FIELD(maccel_options, fill, 28, 20);

FIELD(maccel_kernel, values, 0, 8);
FIELD(maccel_kernel, width, 8, 8);
FIELD(maccel_kernel, height, 16, 8);
FIELD(maccel_kernel, origin_x, 24, 8);
FIELD(maccel_kernel, origin_y, 32, 8);
FIELD(maccel_kernel, bias, 40, 8);

FIELD(maccel_device_info, size, 0, 8);
FIELD(maccel_device_info, kind, 8, 4);
FIELD(maccel_device_info, compute_units, 12, 4);
FIELD(maccel_device_info, has_double, 16, 4);
FIELD(maccel_device_info, shares_memory, 20, 4);
FIELD(maccel_device_info, memory_bytes, 24, 8);
FIELD(maccel_device_info, largest_image_bytes, 32, 8);
FIELD(maccel_device_info, name, 40, 128);
FIELD(maccel_device_info, vendor, 168, 128);
FIELD(maccel_device_info, platform, 296, 128);
FIELD(maccel_device_info, version, 424, 256);

// A second declaration must agree with the header's.
#define SIGNATURE(name, result, ...) result name(__VA_ARGS__)
#define ENDS const maccel_image *, maccel_image *
#define OPTIONS const maccel_options *

SIGNATURE(maccel_version, const char *, void);
SIGNATURE(maccel_message, const char *, void);
SIGNATURE(maccel_image_wrap, int, void *, size_t, size_t, ptrdiff_t, uint32_t, maccel_image **);
SIGNATURE(maccel_image_wrap_const, int, const void *, size_t, size_t, ptrdiff_t, uint32_t, maccel_image **);
SIGNATURE(maccel_image_create, int, size_t, size_t, uint32_t, maccel_image **);
SIGNATURE(maccel_image_free, void, maccel_image *);
SIGNATURE(maccel_image_width, size_t, const maccel_image *);
SIGNATURE(maccel_image_height, size_t, const maccel_image *);
SIGNATURE(maccel_image_format, uint32_t, const maccel_image *);
SIGNATURE(maccel_copy, int, ENDS);
SIGNATURE(maccel_device_count, int, size_t *);
SIGNATURE(maccel_device_describe, int, size_t, maccel_device_info *);
SIGNATURE(maccel_device_current, int, size_t *);
SIGNATURE(maccel_device_choose, int, size_t);
SIGNATURE(maccel_convolve, int, ENDS, const maccel_kernel *, size_t, OPTIONS);
SIGNATURE(maccel_blur, int, ENDS, double, double, OPTIONS);
SIGNATURE(maccel_gaussian_blur, int, ENDS, double, double, OPTIONS);
SIGNATURE(maccel_sharpen, int, ENDS, double, double, OPTIONS);
SIGNATURE(maccel_edge, int, ENDS, double, OPTIONS);
SIGNATURE(maccel_convolve_rectangle, int, ENDS, const int16_t *, size_t, size_t, uint32_t, OPTIONS);
SIGNATURE(maccel_resize, int, ENDS, uint32_t, OPTIONS);
SIGNATURE(maccel_unsharp_mask, int, ENDS, double, double, double, double, OPTIONS);
SIGNATURE(maccel_motion_blur, int, ENDS, double, double, double, OPTIONS);
SIGNATURE(maccel_rotational_blur, int, ENDS, double, OPTIONS);
SIGNATURE(maccel_local_contrast, int, ENDS, double, double, OPTIONS);
SIGNATURE(maccel_despeckle, int, ENDS, OPTIONS);
SIGNATURE(maccel_wavelet_denoise, int, ENDS, double, double, OPTIONS);
SIGNATURE(maccel_add_noise, int, ENDS, uint32_t, double, uint64_t, OPTIONS);
SIGNATURE(maccel_contrast, int, ENDS, int, OPTIONS);
SIGNATURE(maccel_contrast_stretch, int, ENDS, double, double, uint32_t, OPTIONS);
SIGNATURE(maccel_equalize, int, ENDS, uint32_t, OPTIONS);
SIGNATURE(maccel_function, int, ENDS, uint32_t, const double *, size_t, OPTIONS);
SIGNATURE(maccel_grayscale, int, ENDS, uint32_t, OPTIONS);
SIGNATURE(maccel_modulate, int, ENDS, double, double, double, uint32_t, OPTIONS);
SIGNATURE(maccel_composite, int, ENDS, const maccel_image *, ptrdiff_t, ptrdiff_t, uint32_t, OPTIONS);
SIGNATURE(maccel_blend, int, ENDS, const maccel_image *, ptrdiff_t, ptrdiff_t, double, double, OPTIONS);
SIGNATURE(maccel_dissolve, int, ENDS, const maccel_image *, ptrdiff_t, ptrdiff_t, double, double, OPTIONS);
SIGNATURE(maccel_warm, int, uint32_t, const char *, OPTIONS);
SIGNATURE(maccel_convert, int, ENDS, OPTIONS);
SIGNATURE(maccel_orient, int, ENDS, uint32_t, OPTIONS);
SIGNATURE(maccel_crop, int, ENDS, ptrdiff_t, ptrdiff_t, OPTIONS);
SIGNATURE(maccel_pad, int, ENDS, ptrdiff_t, ptrdiff_t, OPTIONS);

int main(void) {
    // Kernels come in arrays, so that struct can never grow. When one of the others does, the library
    // must go on accepting the size given here.
    return !(sizeof(maccel_kernel) == 48 && sizeof(maccel_options) == 48 && sizeof(maccel_device_info) == 680);
}
