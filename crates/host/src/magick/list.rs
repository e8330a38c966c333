//! Lists of images, such as the frames of an animation.

use super::abi::{ABSENT, Field};
use super::image::{Image, Owned};
use base::error::Result;

const NEXT: Field<usize> = Field::new("next", [13096, 13104, 13128], 13384);
const PREVIOUS: Field<usize> = Field::new("previous", [13080, 13088, 13112], 13376);
const GRAVITY: Field<u32> = Field::new("gravity", [ABSENT, ABSENT, ABSENT], 688);

impl Image {
    /// This image, and those that its `link` leads to in turn.
    fn along(&self, link: Field<usize>) -> impl Iterator<Item = Self> + use<> {
        std::iter::successors(Some(self.clone()), move |image| {
            // SAFETY: a list holds images of one host, which live as long as the list does.
            (image.get(link) != 0).then(|| unsafe { image.neighbour(image.get(link)) })
        })
    }

    /// This image, and those after it in its list. Only the host knows whether the links are sound: a clone may still
    /// point to neighbours that are gone. So this is for a call that the host would follow them in.
    pub(crate) fn and_following(&self) -> impl Iterator<Item = Self> + use<> {
        self.along(NEXT)
    }

    /// Every image of the list that this one is in, for a call in which the host would follow the links both ways.
    pub(crate) fn whole_list(&self) -> Vec<Self> {
        self.along(PREVIOUS).last().iter().flat_map(Self::and_following).collect()
    }

    /// Makes a list of images that are in none. It can only be walked forwards.
    pub(crate) fn link_forwards(images: &[Owned]) {
        images.windows(2).for_each(|pair| pair[0].set(NEXT, pair[1].as_word()));
    }

    /// Makes one that can be walked both ways. Destroying an image leaves its neighbours alone, so they must go together.
    pub(crate) fn linked_both_ways(images: Vec<Owned>) -> Vec<Owned> {
        Self::link_forwards(&images);
        images.windows(2).for_each(|pair| pair[1].set(PREVIOUS, pair[0].as_word()));
        images
    }

    /// The same for a list that is to be handed to the caller. This returns its first image, which it must have.
    pub(crate) fn list_for_caller(images: Vec<Owned>) -> Owned {
        let mut images = Self::linked_both_ways(images);
        images.drain(1..).for_each(|image| _ = image.into_raw());
        images.remove(0)
    }

    /// # Safety
    /// `first` is null, or begins a list of this host's images that nobody else holds.
    pub(crate) unsafe fn own_list(&self, first: usize) -> Result<Vec<Owned>> {
        // SAFETY: as the caller promises.
        unsafe {
            let first = self.own(first as _)?;
            let others: Vec<_> = first.along(NEXT).skip(1).map(|image| self.own(image.raw())).collect();
            [Ok(first)].into_iter().chain(others).collect()
        }
    }

    /// The host's own `CoalesceImages`.
    pub(crate) fn coalesced_by_host(&self) -> Result<Vec<Owned>> {
        // SAFETY: the image is the host's, and the result is a new list.
        unsafe { self.own_list((self.host.functions.CoalesceImages)(self.raw(), self.exception()) as usize) }
    }

    /// The host's own `AppendImages`, for images that are in no list. There is at least one.
    pub(crate) fn appended_by_host(images: Vec<Owned>, is_stacked: bool) -> Result<Owned> {
        Self::link_forwards(&images);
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
