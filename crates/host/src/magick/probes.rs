//! Making probes, and having the host work on them. A probe is an image so small that it gives the host next to no
//! work.
//!
//! A distortion may turn a gray image into sRGB, for example, or give it alpha, and the rules differ between releases.
//! So the host distorts one pixel that has the image's settings, and our result is an enlarged clone of what comes out.

use super::abi::{self, Code};
use super::functions::need;
use super::image::{Image, Owned};
use base::error::Result;
use base::limits::MAX_CHANNELS;

/// What a result takes from the caller's image, rather than from a probed one.
struct Placement {
    size: (usize, usize),
    page: [isize; 4],
    tile_offset: [isize; 4],
    monitor: usize,
}

impl Placement {
    fn of(image: &Image) -> Self {
        let (page, tile_offset) = (image.get(abi::PAGE), image.get(abi::TILE_OFFSET));
        Self { size: image.size(), page, tile_offset, monitor: image.get(abi::PROGRESS_MONITOR) }
    }
}

impl Image {
    /// A probe of one black pixel. It has this image's format and settings, but no progress monitor.
    pub(crate) fn pixel_probe(&self) -> Result<Owned> {
        let pixel = self.detached((1, 1))?;
        pixel.remove_progress_monitor();
        pixel.paint(&pixel.stored_shape()?, |_, _, _| 0.0).map(|()| pixel)
    }

    /// A probe of any size, which has this image's type and taint too. `value` gives each sample from its channel and
    /// the number of its pixel, counting row by row.
    pub(crate) fn painted_probe(
        &self,
        (width, height): (usize, usize),
        value: impl Fn(usize, usize) -> f64,
    ) -> Result<Owned> {
        // The host may move it to another cache, or make a result of it.
        self.check_space_for(3, (width, height))?;
        let image = self.detached((width, height))?;
        image.remove_progress_monitor();
        image.paint(&image.stored_shape()?, |x, y, channel| value(y * width + x, channel))?;
        [abi::TYPE, abi::TAINT].into_iter().for_each(|field| image.set(field, self.get(field)));
        Ok(image)
    }

    /// Reduces a probed image to one pixel with the same fields. Its own pixels count against the host's limits, so
    /// they are freed.
    pub(crate) fn shrunk(probed: Owned) -> Result<Owned> {
        probed.painted_probe((1, 1), |_, _| 0.0)
    }

    /// Gives the image an opaque alpha channel.
    pub(crate) fn add_alpha(&self) -> Result<()> {
        let set = self.host.functions.SetImageAlphaChannel;
        // SAFETY: the image and the option are the host's.
        super::image::allocated(unsafe { set(self.raw(), abi::OPAQUE_ALPHA.on(self.host), self.exception()) })
    }

    /// [`Self::enlarged`], for an operation whose result is a clone of `sized` with all that it has.
    pub(crate) fn enlarged_to_clone_of(&self, sized: &Image) -> Result<Owned> {
        let result = self.enlarged(sized)?;
        sized.copy_placement_to(&result).map(|()| result)
    }

    /// A DirectClass image like this probed one, with the size and the place on the page that `sized` has. Its pixels
    /// are undefined.
    pub(crate) fn enlarged(&self, sized: &Image) -> Result<Owned> {
        self.enlarged_to(Placement::of(sized))
    }

    /// [`Self::enlarged`] to a clone that is needed for nothing else. That is freed first, since a clone with a size may
    /// have pixels, which count against the host's limits.
    pub(crate) fn enlarged_in_place_of(&self, clone: Owned) -> Result<Owned> {
        let placement = Placement::of(&clone);
        drop(clone);
        self.enlarged_to(placement)
    }

    fn enlarged_to(&self, Placement { size, page, tile_offset, monitor }: Placement) -> Result<Owned> {
        let result = self.detached(size)?;
        result.set(abi::PAGE, page);
        result.set(abi::TILE_OFFSET, tile_offset);
        result.set(abi::PROGRESS_MONITOR, monitor);
        result.into_direct()
    }

    /// The samples of the top left pixel.
    pub(crate) fn first_pixel(&self) -> Result<[f32; MAX_CHANNELS]> {
        self.virtual_pixel(0, 0, &self.shape(0)?.format)
    }

    /// `SetImageVirtualPixelMethod`. That may also give the image alpha, or turn it into sRGB.
    pub(crate) fn set_virtual_pixel_method(&self, method: Code) {
        let set = self.host.functions.SetImageVirtualPixelMethod;
        // SAFETY: the image and the method are the host's.
        unsafe { set(self.raw(), method.on(self.host), self.exception()) };
    }

    /// Sets the virtual pixel method, with none of the side effects of [`Self::set_virtual_pixel_method`]. The host
    /// does that unawares when it sets the method on a clone, as in `-rotate`, since the method belongs to the pixels
    /// that the two share.
    pub(crate) fn inherit_virtual_pixel_method(&self, method: u32) -> Result<()> {
        let clone = self.detached((0, 0))?;
        // The host leaves an image that has no width as it is.
        clone.set(abi::COLUMNS, 0);
        // SAFETY: the clone is the host's, which takes any method.
        unsafe { (self.host.functions.SetImageVirtualPixelMethod)(clone.raw(), method, self.exception()) };
        Ok(())
    }

    /// The host's own `DistortImage`, without best fit.
    pub(crate) fn distorted_by_host(&self, method: Code, arguments: &[f64]) -> Result<Owned> {
        let (distort, method) = (self.host.functions.DistortImage, method.on(self.host));
        // SAFETY: the host only reads the arguments, and the result is a new image.
        unsafe {
            self.own(distort(self.raw(), method, arguments.len(), arguments.as_ptr(), 0, self.exception()))
        }
    }

    /// The host's own `ShadowImage`, with no blur and no offset.
    pub(crate) fn shadow_by_host(&self) -> Result<Owned> {
        // SAFETY: the result is a new image.
        unsafe { self.own((self.host.functions.ShadowImage)(self.raw(), 100.0, 0.0, 0, 0, self.exception())) }
    }

    /// The host's own `ThumbnailImage`, at the size that the image has.
    pub(crate) fn thumbnail_by_host(&self) -> Result<Owned> {
        let (width, height) = self.size();
        // SAFETY: the result is a new image.
        unsafe { self.own((self.host.functions.ThumbnailImage)(self.raw(), width, height, self.exception())) }
    }

    /// The samples of the host's own resize to one pixel, with the Box filter.
    pub(crate) fn average_by_host(&self) -> Result<[f32; MAX_CHANNELS]> {
        let (clone, functions, filter) =
            (self.detached((0, 0))?, &self.host.functions, abi::BOX_FILTER.on(self.host));
        clone.remove_progress_monitor();
        // SAFETY: each series gets its own signature, and the result is a new image.
        let average = unsafe {
            self.own(match self.host.is7() {
                true => need(functions.ResizeImage7)?(clone.raw(), 1, 1, filter, self.exception()),
                false => need(functions.ResizeImage6)?(clone.raw(), 1, 1, filter, 1.0, self.exception()),
            })?
        };
        average.first_pixel()
    }

    /// A copy that the host has converted to gray.
    pub(crate) fn gray_by_host(&self) -> Result<Owned> {
        let (copy, gray) = (self.detached((0, 0))?, abi::GRAY.on(self.host));
        copy.remove_progress_monitor();
        // SAFETY: the copy and the colourspace are the host's.
        let status =
            unsafe { (self.host.functions.TransformImageColorspace)(copy.raw(), gray, self.exception()) };
        super::image::allocated(status).map(|()| copy)
    }
}
