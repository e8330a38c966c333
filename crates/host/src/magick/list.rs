//! Lists of images, which only ImageMagick 7's `AppendImages` hands to us.

use super::abi::{ABSENT, Field};
use super::image::{Image, Owned};
use base::error::Result;

const NEXT: Field<usize> = Field::new("next", [ABSENT, ABSENT, ABSENT], 13384);
const GRAVITY: Field<u32> = Field::new("gravity", [ABSENT, ABSENT, ABSENT], 688);

impl Image {
    /// This image, and those after it in its list.
    pub(crate) fn and_following(&self) -> Result<Vec<Self>> {
        let mut images = vec![self.clone()];
        while let next @ 1.. = images[images.len() - 1].get(NEXT) {
            // SAFETY: a list holds the host's images, which live as long as its first.
            images.push(unsafe { Self::new(next as _)? });
        }
        Ok(images)
    }

    /// The host's own `AppendImages`, for images that are in no list. There is at least one.
    pub(crate) fn appended_by_host(images: Vec<Owned>, is_stacked: bool) -> Result<Owned> {
        images.windows(2).for_each(|pair| pair[0].set(NEXT, pair[1].as_word()));
        let (first, append) = (&images[0], images[0].host.functions.AppendImages);
        // SAFETY: the images outlive the call, and the result is a new image in no list.
        unsafe { first.own(append(first.raw(), is_stacked.into(), first.exception())) }
    }

    /// Where this image's gravity puts it within an area of `size`.
    pub(crate) fn place_within(&self, (width, height): (usize, usize)) -> (isize, isize) {
        let ((columns, rows), mut area) = (self.size(), [width as isize, height as isize, 0, 0]);
        // SAFETY: the host only changes the rectangle. It places that within the image, which is the reverse.
        unsafe { (self.host.functions.GravityAdjustGeometry)(columns, rows, self.get(GRAVITY), &mut area) };
        (-area[2], -area[3])
    }

    /// Fills the image with its background colour.
    pub(crate) fn clear(&self) -> Result<()> {
        // SAFETY: the image is the host's.
        super::image::allocated(unsafe {
            (self.host.functions.SetImageBackgroundColor)(self.raw(), self.exception())
        })
    }
}
