//! `-local-contrast`.

use crate::error::{Result, decline_if};
use crate::image::Sample;
use crate::magick::{Host, Owned, Request, Version, abi};
use crate::ops::local_contrast::{Floats, LocalContrast};

pub fn local_contrast(request: &mut Request, radius: f64, strength: f64) -> Result<Owned> {
    let mut shape = request.shape()?;
    // The host also writes a gray sample as green and blue, which no channel mask reaches.
    if shape.format.colours == 1 {
        shape.format.update |= 1;
    }
    let border = request.image.border(&shape.format)?;
    let contrast = LocalContrast::with_floats(shape, border, radius, strength, floats(request.image.host)?)?;
    request.tag = c"LocalContrast/Image";
    let result = request.new_image(contrast, shape)?;
    result.set(abi::TYPE, request.image.type_after_writing()?);
    Ok(result)
}

fn floats(host: &Host) -> Result<Floats> {
    // Some earlier releases round a sample times its gain to float, before they round it to a whole number.
    let first = if host.is7() { Version(7, 0, 10, 60) } else { Version(6, 9, 11, 60) };
    let rounds_twice = host.version < first && host.sample != Sample::F32;
    // ImageMagick 6 changed its reach and strength somewhere between these releases.
    let late6 = Version(6, 9, 12, 98);
    let changing = host.version > first && host.version < late6;
    decline_if(rounds_twice || changing, "this release's rounding is not known")?;
    Ok(match host.is7() {
        true => Floats { reach: host.before(1, 1, 16), strength: false, sums: host.before(1, 1, 16) },
        false => Floats { reach: host.version < late6, strength: host.version >= late6, sums: true },
    })
}
