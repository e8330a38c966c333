//! Every operation behind one signature, with its numbers apart so that tests can vary them.

use magick_accel::pixels::*;

/// The arguments that are not numbers.
#[derive(Clone, Copy)]
pub struct Ends {
    pub from: *const maccel_image,
    pub to: *mut maccel_image,
    pub overlay: *const maccel_image,
    pub options: *const maccel_options,
}

pub struct Operation {
    pub name: &'static str,
    /// Each real parameter's name in the header, and a usual value.
    pub numbers: &'static [(&'static str, f64)],
    /// The name of the parameter that takes a constant, if any, and a usual value.
    pub constant: Option<(&'static str, u32)>,
    call: fn(Ends, &[f64], u32) -> maccel_status,
}

impl Operation {
    pub fn named(name: &str) -> &'static Self {
        OPERATIONS.iter().find(|operation| operation.name == name).unwrap()
    }

    pub fn usual_numbers(&self) -> Vec<f64> {
        self.numbers.iter().map(|number| number.1).collect()
    }

    pub fn usual_constant(&self) -> u32 {
        self.constant.map_or(0, |constant| constant.1)
    }

    pub fn call(&self, ends: Ends, numbers: &[f64], constant: u32) -> maccel_status {
        (self.call)(ends, numbers, constant)
    }

    pub fn call_as_usual(&self, ends: Ends) -> maccel_status {
        self.call(ends, &self.usual_numbers(), self.usual_constant())
    }

    pub fn takes_overlay(&self) -> bool {
        ["composite", "blend", "dissolve"].contains(&self.name)
    }
}

const fn operation(
    name: &'static str,
    numbers: &'static [(&'static str, f64)],
    constant: Option<(&'static str, u32)>,
    call: fn(Ends, &[f64], u32) -> maccel_status,
) -> Operation {
    Operation { name, numbers, constant, call }
}

const SPREAD: &[(&str, f64)] = &[("radius", 0.0), ("sigma", 1.5)];

/// Overlays go at this offset.
pub const OFFSET: (isize, isize) = (-4, 9);

pub static OPERATIONS: [Operation; 22] = [
    operation("convolve", &[("values", 0.25), ("bias", 0.0)], None, |e, n, _| {
        let values = [n[0], 0.5, 0.0, 0.125, -0.25, 0.375];
        let kernel = maccel_kernel {
            values: values.as_ptr(),
            width: 3,
            height: 2,
            origin_x: 2,
            origin_y: 0,
            bias: n[1],
        };
        unsafe { maccel_convolve(e.from, e.to, &kernel, 1, e.options) }
    }),
    operation("blur", SPREAD, None, |e, n, _| unsafe { maccel_blur(e.from, e.to, n[0], n[1], e.options) }),
    operation("gaussian_blur", SPREAD, None, |e, n, _| unsafe {
        maccel_gaussian_blur(e.from, e.to, n[0], n[1], e.options)
    }),
    operation("sharpen", SPREAD, None, |e, n, _| unsafe {
        maccel_sharpen(e.from, e.to, n[0], n[1], e.options)
    }),
    operation("edge", &[("radius", 1.0)], None, |e, n, _| unsafe {
        maccel_edge(e.from, e.to, n[0], e.options)
    }),
    operation(
        "unsharp_mask",
        &[("radius", 0.0), ("sigma", 1.0), ("gain", 0.75), ("threshold", 0.1)],
        None,
        |e, n, _| unsafe { maccel_unsharp_mask(e.from, e.to, n[0], n[1], n[2], n[3], e.options) },
    ),
    operation("motion_blur", &[("radius", 0.0), ("sigma", 2.0), ("angle", 25.0)], None, |e, n, _| unsafe {
        maccel_motion_blur(e.from, e.to, n[0], n[1], n[2], e.options)
    }),
    operation("rotational_blur", &[("angle", 12.0)], None, |e, n, _| unsafe {
        maccel_rotational_blur(e.from, e.to, n[0], e.options)
    }),
    operation("local_contrast", &[("radius", 45.0), ("strength", 30.0)], None, |e, n, _| unsafe {
        maccel_local_contrast(e.from, e.to, n[0], n[1], e.options)
    }),
    operation("despeckle", &[], None, |e, _, _| unsafe { maccel_despeckle(e.from, e.to, e.options) }),
    operation("wavelet_denoise", &[("threshold", 0.1), ("softness", 0.25)], None, |e, n, _| unsafe {
        maccel_wavelet_denoise(e.from, e.to, n[0], n[1], e.options)
    }),
    operation("resize", &[], Some(("filter", MACCEL_FILTER_CATROM)), |e, _, c| unsafe {
        maccel_resize(e.from, e.to, c, e.options)
    }),
    operation("add_noise", &[("attenuate", 1.0)], Some(("noise", MACCEL_NOISE_GAUSSIAN)), |e, n, c| unsafe {
        maccel_add_noise(e.from, e.to, c, n[0], 7, e.options)
    }),
    operation("contrast", &[], None, |e, _, c| unsafe {
        maccel_contrast(e.from, e.to, (c == 0).into(), e.options)
    }),
    operation(
        "contrast_stretch",
        &[("black", 0.05), ("white", 0.1)],
        Some(("histogram", MACCEL_HISTOGRAM_PER_CHANNEL)),
        |e, n, c| unsafe { maccel_contrast_stretch(e.from, e.to, n[0], n[1], c, e.options) },
    ),
    operation("equalize", &[], Some(("histogram", MACCEL_HISTOGRAM_PER_CHANNEL)), |e, _, c| unsafe {
        maccel_equalize(e.from, e.to, c, e.options)
    }),
    operation(
        "function",
        &[("parameters", 0.75), ("parameters", 0.25)],
        Some(("function", MACCEL_FUNCTION_POLYNOMIAL)),
        |e, n, c| unsafe { maccel_function(e.from, e.to, c, n.as_ptr(), n.len(), e.options) },
    ),
    operation("grayscale", &[], Some(("intensity", MACCEL_INTENSITY_REC709_LUMA)), |e, _, c| unsafe {
        maccel_grayscale(e.from, e.to, c, e.options)
    }),
    operation(
        "modulate",
        &[("brightness", 110.0), ("saturation", 70.0), ("hue", 130.0)],
        Some(("model", MACCEL_MODEL_HSL)),
        |e, n, c| unsafe { maccel_modulate(e.from, e.to, n[0], n[1], n[2], c, e.options) },
    ),
    operation("composite", &[], Some(("compose", MACCEL_COMPOSE_OVER)), |e, _, c| unsafe {
        maccel_composite(e.from, e.to, e.overlay, OFFSET.0, OFFSET.1, c, e.options)
    }),
    operation("blend", &[("overlay_weight", 0.3), ("source_weight", 0.6)], None, |e, n, _| unsafe {
        maccel_blend(e.from, e.to, e.overlay, OFFSET.0, OFFSET.1, n[0], n[1], e.options)
    }),
    operation("dissolve", &[("overlay_opacity", 0.4), ("source_opacity", 0.9)], None, |e, n, _| unsafe {
        maccel_dissolve(e.from, e.to, e.overlay, OFFSET.0, OFFSET.1, n[0], n[1], e.options)
    }),
];
