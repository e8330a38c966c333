//! `-color-matrix`.

use crate::descriptor::{Descriptor, Hook, SampleCall};
use crate::fusing::Fusing;
use crate::magick::{KernelInfo, Owned};
use crate::probe::one_pixel;
use crate::request::Request;
use crate::signature::Exception;
use base::error::Result;
use plans::ops::colour::{Change, Mixing};
use plans::ops::convolution::Matrix;

pub static COLOR_MATRIX: Descriptor = Descriptor {
    name: "color-matrix",
    fusing: Fusing::CostsAStep,
    progress_tags: &[c"ColorMatrix/Image"],
    hooks: &[Hook::shared(
        c"ColorMatrixImage",
        signature!(|request, kernels: Vec<KernelInfo>, _: Exception| color_matrix(
            request,
            &kernels[0].matrix
        )),
    )],
    samples: &[SampleCall::new(
        "color-matrix",
        "-color-matrix 3x3:0.39,0.77,0.19,0.35,0.69,0.17,0.27,0.53,0.13",
        |shape, quirks| {
            let sepia =
                Matrix::new(3, 3, (1, 1), vec![0.39, 0.77, 0.19, 0.35, 0.69, 0.17, 0.27, 0.53, 0.13])?;
            Ok(Mixing::matrix(Change::within(shape), &sepia, &quirks)?.into())
        },
    )],
    ..Descriptor::HOOKS_ONLY
};

fn color_matrix(request: &mut Request, matrix: &Matrix) -> Result<Owned> {
    request.image.check_alpha()?;
    request.selects(format_args!("of {}x{}", matrix.width.min(6), matrix.height.min(6)));
    let plan = |request: &mut Request, change| Ok(Mixing::matrix(change, matrix, &request.quirks())?.into());
    one_pixel::by_formula(request, plan)?.into_new_image(request)
}
