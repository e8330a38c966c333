//! Lists of images.

use super::abi::{ABSENT, Field};
use super::image::{Image, Owned};
use base::error::Result;

const NEXT: Field<usize> = Field::new("next", [13096, 13104, 13128], 13384);
const GRAVITY: Field<u32> = Field::new("gravity", [ABSENT, ABSENT, ABSENT], 688);

impl Image {
    /// This image, and those after it in its list. Only the host knows whether the links are sound: a clone may still
    /// point to neighbours that are gone. So this is for a call that the host would follow them in.
    pub(crate) fn and_following(&self) -> impl Iterator<Item = Self> + use<> {
        // SAFETY: a list holds the host's images, which live as long as its first.
        let next = |image: &Self| (image.get(NEXT) != 0).then(|| unsafe { image.neighbour(image.get(NEXT)) });
        std::iter::successors(Some(self.clone()), next)
    }

    /// Makes a list of images that are in none. It can only be walked forwards.
    pub(crate) fn link(images: &[Owned]) {
        images.windows(2).for_each(|pair| pair[0].set(NEXT, pair[1].as_word()));
    }

    /// The host's own `AppendImages`, for images that are in no list. There is at least one.
    pub(crate) fn appended_by_host(images: Vec<Owned>, is_stacked: bool) -> Result<Owned> {
        Self::link(&images);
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
