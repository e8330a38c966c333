//! Lending an image's pixels to the quantizer, an area at a time.

use super::abi::{self, Code};
use super::image::Image;
use super::view::{Access, View};
use base::error::{Reason, Result, decline_if};
use plans::image::{EPSILON, Sample};
use quantize::{Area, Layout, Pixels, Rounding, Scale};

/// An area's pixels, for as long as a view holds them.
pub(crate) struct Lent<'a> {
    view: View<'a>,
    access: Access,
    pub layout: Layout,
    size: (usize, usize),
    /// The pixels from one row to the next.
    pub stride: usize,
    /// The samples, and ImageMagick 6's plane of indices if the area is to be changed.
    parts: [*mut [u8]; 2],
}

impl Lent<'_> {
    pub fn pixels(&self) -> Pixels<'_> {
        // SAFETY: the view holds these bytes.
        let bytes = unsafe { &*self.parts[0] };
        Pixels { layout: &self.layout, bytes, stride: self.stride, width: self.size.0, height: self.size.1 }
    }

    /// Changes the samples and the plane, which may be empty, and stores them.
    pub fn change(self, change: impl FnOnce([&mut [u8]; 2])) -> Result<()> {
        assert!(self.access == Access::Update);
        // SAFETY: the view holds these bytes, and is for writing.
        change(self.parts.map(|part| unsafe { &mut *part }));
        self.view.sync()
    }
}

impl Image {
    pub(crate) fn scale(&self) -> Scale {
        let rounding = if self.host.sample == Sample::F32 { Rounding::Float } else { Rounding::Whole };
        Scale { range: self.host.range.into(), rounding, has_opacity: !self.host.is7() }
    }

    /// Declines an image whose pixels the quantizer cannot take as they lie, as with a mask. An alpha that ImageMagick 7 has
    /// yet to drop does no harm.
    pub(crate) fn check_lending(&self) -> Result<()> {
        self.require_pixels().and_then(|()| self.check_alpha())?;
        match self.shape(0) {
            Err(error) if error.reason() != Reason::ChannelsOutOfDate || self.has_alpha() => Err(error),
            _ => Ok(()),
        }
    }

    /// The layout as it is now. Asking for pixels to change may give the image another.
    fn quantizer_layout(&self) -> Result<Layout> {
        let (common, is7) = (self.layout()?, self.host.is7());
        let place = |channel: Code| {
            // SAFETY: this is ImageMagick 7, whose images have a map with an entry for every channel that it knows.
            let entry = unsafe { self.get(abi::CHANNEL_MAP).add(channel.on(self.host) as usize).read() };
            (entry.traits != 0).then_some(entry.offset as usize)
        };
        Ok(Layout {
            scale: self.scale(),
            pitch: common.pitch,
            colours: common.colours,
            last: if is7 { place(abi::ALPHA_CHANNEL) } else { Some(3) },
            has_alpha: self.has_alpha(),
            black: common.black,
            index: if is7 { place(abi::INDEX_CHANNEL) } else { None },
            tolerance: if is7 { EPSILON as f32 } else { f32::MIN_POSITIVE },
            joins_transparent: false,
        })
    }

    pub(crate) fn lend(&self, area: &Area, access: Access) -> Result<Lent<'_>> {
        decline_if(area.pixels() == 0, Reason::OnDiskOrEmpty)?;
        let view = View::new(self, access)?;
        // The host would copy a part of some rows. If it has to read them from disk anyway, that is less to read.
        let columns = if self.is_on_disk() { area.x..area.x + area.width } else { 0..self.size().0 };
        let has_plane = access == Access::Update && self.layout()?.has_plane;
        let (stride, skipped) = (columns.len(), area.x - columns.start);
        let [samples, plane] = view.rectangle(columns, area.y..area.y + area.height, has_plane)?;
        let layout = self.quantizer_layout()?;
        let part = |start: *mut u8, bytes: usize| {
            std::ptr::slice_from_raw_parts_mut(
                start.wrapping_add(skipped * bytes),
                (area.height * stride - skipped) * bytes,
            )
        };
        let bytes = layout.sample_bytes();
        // An empty slice needs an aligned address too.
        let parts = [
            part(samples, layout.pitch * bytes),
            if has_plane { part(plane, bytes) } else { part(samples, 0) },
        ];
        Ok(Lent { view, access, layout, size: (area.width, area.height), stride, parts })
    }
}
