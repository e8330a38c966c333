//! Unsharp masking, motion blur, rotational blur and local contrast.

use magick_accel::magick::ops::local_contrast::local_contrast;
use magick_accel::magick::ops::motion_blur::motion_blur;
use magick_accel::magick::ops::rotational_blur::rotational_blur;
use magick_accel::magick::ops::unsharp::unsharp_mask;

interpose! {
    UnsharpMaskImage, "unsharp" =>
        |request, call| unsharp_mask(request, call.reals[0], call.reals[1], call.reals[2], call.reals[3]);
    UnsharpMaskImageChannel, "unsharp" =>
        |request, call| unsharp_mask(call.selecting(request), call.reals[0], call.reals[1], call.reals[2], call.reals[3]);
    MotionBlurImage, "motion-blur" => |request, call| motion_blur(request, call.reals[0], call.reals[1], call.reals[2]);
    MotionBlurImageChannel, "motion-blur" =>
        |request, call| motion_blur(call.selecting(request), call.reals[0], call.reals[1], call.reals[2]);
    RotationalBlurImage, "rotational-blur" => |request, call| rotational_blur(request, call.reals[0]);
    RotationalBlurImageChannel, "rotational-blur" => |request, call| rotational_blur(call.selecting(request), call.reals[0]);
    RadialBlurImage, "rotational-blur" => |request, call| rotational_blur(request, call.reals[0]);
    RadialBlurImageChannel, "rotational-blur" => |request, call| rotational_blur(call.selecting(request), call.reals[0]);
    LocalContrastImage, "local-contrast" => |request, call| local_contrast(request, call.reals[0], call.reals[1]);
}
