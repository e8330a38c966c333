//! `-depth` in a host whose samples are floats. The PNG writer makes this call too. Other hosts have a table of their
//! own.

use crate::bindings::copying::copy_work;
use crate::descriptor::{Descriptor, Hook};
use crate::fusing::Fusing;
use crate::magick::{Image, abi};
use crate::probe::ramp::WIDTH;
use crate::registers::Registers;
use crate::request::Request;
use crate::signature::Exception;
use base::error::{Reason, Result, decline_if};
use plans::Work;
use plans::image::Sample;
use plans::ops::tone::Levelling;

/// The nanoseconds that the host takes for a sample.
const HOST_TIME: f64 = 10.0;

/// A smaller image, such as an icon, takes the host no longer than our probe would.
const LEAST_PIXELS: usize = 6000;

pub static DEPTH: Descriptor = Descriptor {
    name: "depth",
    fusing: Fusing::Harmless,
    has_no_strength: true,
    hooks: &[Hook::each(
        c"SetImageDepth",
        signature!(|request, bits: usize| {
            request.selection = u32::MAX;
            reduce(request, bits)
        }),
        signature!(|request, bits: usize, _: Exception| reduce(request, bits)),
    )
    .only_if(rounds_floats)],
    ..Descriptor::POINTWISE
};

fn rounds_floats(image: &Image, registers: &Registers) -> bool {
    let is_rounded = (image.host.sample, image.host.range) == (Sample::F32, 65535)
        && (1..16).contains(&registers.words[1]);
    is_rounded && image.size().0.saturating_mul(image.size().1) >= LEAST_PIXELS
}

fn reduce(request: &mut Request, bits: usize) -> Result<()> {
    let (image, mut shape) = (request.image.clone(), request.shape()?);
    // ImageMagick 6 leaves black as it is.
    if shape.format.bgr && shape.format.colours == 4 {
        shape.format.update &= !(1 << 3);
    }
    image.check_alpha()?;
    decline_if(image.artifact(c"dither").is_some(), Reason::DitherDefined)?;
    decline_if(image.has_palette() && image.is_on_disk(), Reason::OnDiskOrEmpty)?;
    decline_if(shape.format.update == 0, Reason::NoChannelSelected)?;
    let (count, range) = (1usize << bits, f64::from(shape.format.range));
    request.preparation += (HOST_TIME + 20.0) * (count * shape.format.channels) as f64;
    request.decide(&copy_work(shape, shape.format, HOST_TIME), false)?;

    let size = (count.min(WIDTH), count.div_ceil(WIDTH));
    let probed =
        request.probe(image.painted_probe(size, |level, _| range * level as f64 / (count - 1) as f64)?)?;
    let (samples, changed) =
        (probed.packed(&probed.shape(0)?)?, shape.format.update.trailing_zeros() as usize);
    let levels = samples.into_iter().skip(changed).step_by(shape.format.channels).collect();
    let probed = Image::shrunk(probed)?;
    request.rewrite_like(Work::kernelless(Levelling { shape, levels }), None, &probed)?;
    image.set(abi::DEPTH, probed.get(abi::DEPTH));
    Ok(())
}
