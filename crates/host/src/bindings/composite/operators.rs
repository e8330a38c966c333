//! The compositing operators that we have kernels for, and the releases in which we cannot match them.

use crate::magick::Image;
use crate::magick::abi::{self, ABSENT, Code};
use base::error::{Reason, Result, decline_if};
use plans::ops::composite::Operator;

pub(super) const COMPOSE_OPTIONS: Code = Code::new("MagickComposeOptions", 11, 13);
pub(crate) const COPY: Code = Code::new("CopyCompositeOp", 13, 13);
pub(crate) const OVER: Code = Code::new("OverCompositeOp", 40, 54);
pub(super) const OPERATORS: [(Code, Operator); 34] = [
    (OVER, Operator::Over),
    (Code::new("SrcOverCompositeOp", 51, 67), Operator::Over),
    (Code::new("DstOverCompositeOp", 25, 32), Operator::DstOver),
    (COPY, Operator::Copy),
    (Code::new("SrcCompositeOp", 48, 64), Operator::Src),
    (Code::new("CopyOpacityCompositeOp", 17, ABSENT), Operator::CopyAlpha),
    (Code::new("CopyAlphaCompositeOp", ABSENT, 17), Operator::CopyAlpha),
    (Code::new("InCompositeOp", 32, 37), Operator::In),
    (Code::new("SrcInCompositeOp", 49, 65), Operator::In),
    (abi::DST_IN, Operator::DstIn),
    (Code::new("OutCompositeOp", 39, 53), Operator::Out),
    (Code::new("SrcOutCompositeOp", 50, 66), Operator::Out),
    (Code::new("DstOutCompositeOp", 24, 31), Operator::DstOut),
    (Code::new("AtopCompositeOp", 3, 2), Operator::Atop),
    (Code::new("SrcAtopCompositeOp", 47, 63), Operator::Atop),
    (Code::new("DstAtopCompositeOp", 21, 28), Operator::DstAtop),
    (Code::new("BlendCompositeOp", 4, 3), Operator::Blend),
    (Code::new("DissolveCompositeOp", 28, 24), Operator::Dissolve),
    (Code::new("PlusCompositeOp", 42, 58), Operator::Plus),
    (Code::new("LinearDodgeCompositeOp", 61, 42), Operator::LinearDodge),
    (Code::new("MinusDstCompositeOp", 36, 46), Operator::MinusDst),
    (Code::new("MinusSrcCompositeOp", 65, 47), Operator::MinusSrc),
    (Code::new("DifferenceCompositeOp", 26, 22), Operator::Difference),
    (Code::new("DarkenCompositeOp", 20, 20), Operator::Darken),
    (Code::new("LightenCompositeOp", 33, 39), Operator::Lighten),
    (Code::new("MultiplyCompositeOp", 38, 51), Operator::Multiply),
    (Code::new("ScreenCompositeOp", 45, 61), Operator::Screen),
    (Code::new("ColorDodgeCompositeOp", 9, 9), Operator::ColorDodge),
    (Code::new("ColorBurnCompositeOp", 8, 8), Operator::ColorBurn),
    (Code::new("DivideDstCompositeOp", 55, 26), Operator::DivideDst),
    (Code::new("DivideSrcCompositeOp", 64, 27), Operator::DivideSrc),
    (Code::new("HardLightCompositeOp", 30, 34), Operator::HardLight),
    (Code::new("OverlayCompositeOp", 41, 55), Operator::Overlay),
    (Code::new("SoftLightCompositeOp", 46, 62), Operator::SoftLight),
];

/// Declines what we cannot match in this release.
pub(super) fn check_release(canvas: &Image, operator: Operator) -> Result<()> {
    let quirks = &canvas.host.quirks;
    let is_random = operator == Operator::Dissolve && quirks.dissolve_is_random;
    decline_if(is_random, Reason::DissolveIsRandom)?;
    let divides = matches!(operator, Operator::DivideDst | Operator::DivideSrc);
    decline_if(divides && quirks.blends_are_limited, Reason::DivideFormula)?;
    decline_if(canvas.is_gray() && quirks.composite_colours_a_gray_canvas, Reason::GrayCanvasBecomesSrgb)
}
