//! What the operations share whose result may have other channels than their source, as when RGB becomes CMYK. Each of
//! their programs serves every layout: see `kernels/shared/any_layout.cl`.

use crate::argument::{Arg, Layout};
use crate::band::Band;
use crate::image::{Alpha, Format, Shape};
use base::error::{Result, ensure};
use serde::{Deserialize, Serialize};
use std::ffi::CStr;

/// An image, and the format that it is to have.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Change {
    pub input: Shape,
    pub format: Format,
}

impl Change {
    /// For a result in the format of its source.
    pub fn within(input: Shape) -> Self {
        Self { input, format: input.format }
    }

    pub fn output(&self) -> Shape {
        Shape { format: self.format, ..self.input }
    }

    pub(super) fn validate(&self) -> Result<()> {
        let (from, to) = (&self.input.format, &self.format);
        ensure((from.sample, from.range) == (to.sample, to.range), "the samples are of another type")?;
        [from, to].into_iter().try_for_each(check_layout)
    }

    /// Launches a kernel that takes `RECOLOURING`, and then `own`.
    pub(super) fn launch(&self, band: &Band<'_>, kernel: &'static CStr, own: &[&dyn Arg]) {
        let (from, to) = (Layout(&self.input.format), Layout(&self.format));
        let common: [&dyn Arg; 5] = [&band.sources[0], &band.target, &band.rows, &from, &to];
        band.launch(kernel, band.each_pixel(), &[&common, own].concat());
    }
}

pub(in crate::ops) fn check_layout(format: &Format) -> Result<()> {
    let is_known = [1, 3, 4].contains(&format.colours) && !(format.bgr && format.colours == 1);
    let has_no_more = format.channels == format.colours + usize::from(format.alpha != Alpha::None);
    ensure(is_known && has_no_more, "the pixels are not gray, RGB or CMYK")
}
