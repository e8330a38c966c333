//! `+noise`.

use crate::error::{Error, Result, decline_if};
use crate::magick::abi::{self, Code};
use crate::magick::format::OPACITY;
use crate::magick::{Image, Owned, Policy, Request};
use crate::ops::noise::{Distribution, Noise};
use std::ffi::{c_ulong, c_void};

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

/// `AddNoiseImage`. `kind` is the host's `NoiseType`.
pub fn add_noise(request: &mut Request, kind: u32, attenuate: f64) -> Result<Owned> {
    let (image, mut shape) = (request.image.clone(), request.shape()?);
    let host = image.host;
    let distribution = match NOISES.iter().position(|code| code.on(host) == kind) {
        Some(position) => Distribution::ALL[position],
        None if kind == UNDEFINED_NOISE.on(host) => Distribution::Uniform,
        None => return Err(Error::invalid("the noise type is unknown")),
    };
    let seeded = user_seed(&image)?;
    decline_if(
        seeded.is_some() && request.policy == Policy::WhereItPays,
        "a seed is set, and only the host can repeat its own noise",
    )?;
    if !host.is7() && request.selection & OPACITY.on(host) != 0 {
        // Even where it is unused.
        shape.format.update |= 1 << (shape.format.channels - 1);
    }
    let mut noise = Noise::new(shape, distribution, attenuate, seeded.map_or_else(fresh_seed, Ok)?)?;
    noise.gray =
        !host.is7() && [abi::GRAY, abi::LINEAR_GRAY].iter().any(|&gray| image.is(abi::COLORSPACE, gray));
    request.tag = c"AddNoise/Image";
    let result = request.new_image(noise, shape)?;
    result.set(abi::TYPE, image.type_after_writing()?);
    Ok(result)
}

/// ImageMagick 6 takes the attenuation from a setting, where 7 has an argument.
pub fn attenuation(image: &Image) -> Result<f64> {
    image.artifact(c"attenuate")?.map_or(Ok(1.0), |text| Ok(image.number(&text)?.0))
}

/// What `-seed` or `SetRandomSecretKey` gave the host.
fn user_seed(image: &Image) -> Result<Option<u64>> {
    // SAFETY: the signatures are the host's, and the generator is ours until it is destroyed.
    let key = unsafe {
        let random = call!(image.host, AcquireRandomInfo() -> *mut c_void);
        decline_if(random.is_null(), "the host is out of memory")?;
        let key = call!(image.host, GetRandomSecretKey(random) -> c_ulong);
        call!(image.host, DestroyRandomInfo(random) -> usize);
        key
    };
    Ok((key != c_ulong::MAX).then_some(key))
}

/// From the kernel for every call, so that there is no state for a forked child to repeat.
fn fresh_seed() -> Result<u64> {
    let mut seed = 0u64;
    // SAFETY: the buffer has this many bytes.
    let filled = unsafe { libc::getrandom((&raw mut seed).cast(), size_of::<u64>(), libc::GRND_NONBLOCK) };
    decline_if(filled != size_of::<u64>() as isize, "the system has no random seed to give")?;
    Ok(seed)
}
