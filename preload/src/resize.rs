//! Resize. `ThumbnailImage` is not hooked: its stages differ between releases, and it calls this.

use magick_accel::magick::ops::resize::resize;

interpose! {
    ResizeImage, "resize" =>
        |request, call| resize(request, (call.words[1], call.words[2]), call.words[3] as u32, call.reals[0]);
}
