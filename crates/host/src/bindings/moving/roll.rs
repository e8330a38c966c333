//! `-roll`.

use super::crop::is_large;
use crate::bindings::copying::{move_pixels, whole_pixels};
use crate::descriptor::{Descriptor, Hook};
use crate::magick::Owned;
use crate::request::Request;
use crate::signature::{Exception, Offset};
use base::error::Result;
use plans::ops::moving::Remap;

pub static ROLL: Descriptor = Descriptor {
    name: "roll",
    progress_tags: &[c"Roll/Image"],
    hooks: &[Hook::shared(
        c"RollImage",
        signature!(|request, x: Offset, y: Offset, _: Exception| roll(request, x.0, y.0)),
    )
    .only_if(is_large)],
    ..Descriptor::MOVING
};

fn roll(request: &mut Request, x: isize, y: isize) -> Result<Owned> {
    let plan = Remap::roll(whole_pixels(&request.image)?, x, y);
    move_pixels(request, plan, |image, _| image.blank_clone())
}
