//! `+noise`.

use crate::descriptor::{Descriptor, Hook, SampleCall};
use crate::fusing::Fusing;
use crate::magick::Owned;
use crate::magick::abi::{self, Code};
use crate::pixel_function::{PixelFunction, Usage};
use crate::request::{Policy, Request};
use crate::signature::{Channels, Exception};
use base::error::{Error, Reason, Result, decline_if};
use plans::ops::noise::add::{Distribution, Noise};
use plans::per_pixel::PerPixel;
use rustix::rand::{GetRandomFlags, getrandom};

const UNDEFINED_NOISE: Code = Code::new("UndefinedNoise", 0, 0);
/// In the order of [`Distribution::ALL`].
const NOISES: [Code; 7] = [
    Code::new("UniformNoise", 1, 1),
    Code::new("GaussianNoise", 2, 2),
    Code::new("MultiplicativeGaussianNoise", 3, 3),
    Code::new("ImpulseNoise", 4, 4),
    Code::new("LaplacianNoise", 5, 5),
    Code::new("PoissonNoise", 6, 6),
    Code::new("RandomNoise", 7, 7),
];

pub static NOISE: Descriptor = Descriptor {
    name: "noise",
    fusing: Fusing::Harmless,
    is_random: true,
    progress_tags: &[c"AddNoise/Image"],
    hooks: &[
        Hook::each(
            c"AddNoiseImage",
            signature!(|request, kind: u32, _: Exception| add_noise_as_set(request, kind)),
            signature!(|request, kind: u32, attenuate: f64, _: Exception| add_noise(
                request, kind, attenuate
            )),
        ),
        Hook::six(
            c"AddNoiseImageChannel",
            signature!(|request, _: Channels, kind: u32, _: Exception| add_noise_as_set(request, kind)),
        ),
    ],
    pixel_api: &[PixelFunction::new("add_noise", Usage::Filter)],
    samples: &[SampleCall::new("noise", "+noise Gaussian", |shape, _| {
        let noise = Noise { distribution: Distribution::Gaussian, attenuate: 1.0, seed: 1, gray: false };
        Ok(PerPixel::new(shape, noise)?.into())
    })],
    variants: &["+noise Poisson"],
    ..Descriptor::USUAL
};

/// `AddNoiseImage`. `kind` is the host's `NoiseType`.
pub fn add_noise(request: &mut Request, kind: u32, attenuate: f64) -> Result<Owned> {
    let (image, shape) = (request.image.clone(), request.shape_with_opacity()?);
    let host = image.host;
    let distribution = match NOISES.iter().position(|code| code.on(host) == kind) {
        Some(position) => Distribution::ALL[position],
        None if kind == UNDEFINED_NOISE.on(host) => Distribution::Uniform,
        None => return Err(Error::invalid("the noise type is unknown")),
    };
    request.selects(format_args!("{distribution:?}"));
    let seeded = host.user_seed()?;
    decline_if(seeded.is_some() && request.policy != Policy::Always, Reason::SeedSet)?;
    let is_gray = [abi::GRAY, abi::LINEAR_GRAY].iter().any(|&gray| image.is(abi::COLORSPACE, gray));
    let (seed, gray) = (seeded.map_or_else(fresh_seed, Ok)?, is_gray && host.quirks.gray_has_three_samples);
    let result = request.new_image(PerPixel::new(shape, Noise { distribution, attenuate, seed, gray })?)?;
    result.set(abi::TYPE, image.type_after_writing()?);
    Ok(result)
}

/// ImageMagick 6 takes the attenuation from a setting, where 7 has an argument.
fn add_noise_as_set(request: &mut Request, kind: u32) -> Result<Owned> {
    let attenuate =
        request.image.artifact(c"attenuate").map_or(1.0, |text| request.image.host.number(&text).0);
    add_noise(request, kind, attenuate)
}

/// Every call asks the kernel for its seed, so that there is no state for a forked child to repeat.
fn fresh_seed() -> Result<u64> {
    let mut seed = [0; 8];
    let filled = getrandom(&mut seed, GetRandomFlags::NONBLOCK);
    decline_if(filled != Ok(seed.len()), Reason::NoRandomSeed)?;
    Ok(u64::from_ne_bytes(seed))
}
