//! `gradient:` and `radial-gradient:`.

use super::course;
use crate::bindings::copying::decide_by_times;
use crate::descriptor::{Descriptor, Hook};
use crate::fusing::Fusing;
use crate::magick::abi::Code;
use crate::magick::arrays::has_some_pixels;
use crate::magick::{Colour, Stops};
use crate::request::Request;
use crate::signature::{Exception, PacketAt};
use base::error::{Reason, Result, decline_if};
use plans::ops::drawing::Gradient;

const LINEAR: Code = Code::new("LinearGradient", 1, 1);
const RADIAL: Code = Code::new("RadialGradient", 2, 2);
const PADDED: Code = Code::new("PadSpread", 1, 1);

/// The nanoseconds that ImageMagick 6 takes for a pixel, that 7 does, and that we do.
const HOST_TIMES: [f64; 2] = [42.0, 65.0];
const OWN_TIME: f64 = 8.0;

pub static GRADIENT: Descriptor = Descriptor {
    name: "gradient",
    fusing: Fusing::CostsAStep,
    in_place: true,
    hooks: &[Hook::each(
        c"GradientImage",
        signature!(|request, kind: u32, spread: u32, first: PacketAt, last: PacketAt| {
            gradient(request, kind, spread, Stops { colours: [first.0, last.0], mixes_black: true })
        }),
        signature!(|request, kind: u32, spread: u32, stops: Stops, _: Exception| gradient(
            request, kind, spread, stops
        )),
    )
    .only_if(|image, _| has_some_pixels(image))],
    ..Descriptor::HOOKS_ONLY
};

fn gradient(request: &mut Request, kind: u32, spread: u32, stops: Stops) -> Result<()> {
    let (image, host) = (request.image.clone(), request.image.host);
    let is_usual = [LINEAR, RADIAL].iter().any(|known| known.on(host) == kind) && spread == PADDED.on(host);
    decline_if(!is_usual || image.has_palette(), Reason::GradientUnusual)?;
    image.check_alpha()?;
    let (shape, canvas) = (request.shape()?, image.packing()?);
    decline_if(shape.format.colours == 4 && !stops.mixes_black, Reason::GradientMixesInks)?;
    let (start, course) = course::of(&image, kind == RADIAL.on(host))?;
    if stops.colours.iter().any(|Colour(samples)| samples[4] != canvas.opaque()) {
        request.selects(format_args!("with transparency"));
    }
    let time = OWN_TIME * shape.width.next_multiple_of(Gradient::LEAST_WIDTH) as f64 / shape.width as f64;
    decide_by_times(request, shape, [HOST_TIMES[usize::from(!shape.format.bgr)], time])?;
    if image.is_shared()? {
        request.check_room_for(&[&image])?;
    }
    let gradient = Gradient { canvas, start, course, stops: stops.colours.map(|it| canvas.arrange(it.0)) };
    request.change_here(shape.width, shape.height, || {
        image.change_rows_by(0..shape.height, [], time, |y, row, []| gradient.paint(y, row))
    })
}
