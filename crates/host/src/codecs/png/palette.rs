//! From a row of indices to the host's pixels, as the reader's loop for palettes and gray does it: each pixel gets its index,
//! and the colour of that entry. Alpha comes later.

use crate::magick::Image;
use base::error::{Reason, Result, decline_if};
use bytemuck::Pod;
use plans::image::Sample;

enum Entries {
    U8(Box<[[u8; 4]; 256]>),
    U16(Box<[[u16; 4]; 256]>),
    F32(Box<[[f32; 4]; 256]>),
}

pub(super) struct Palette {
    /// The three samples of each colour in a pixel's order, and then its index.
    entries: Entries,
    count: usize,
    /// The samples of a pixel.
    pitch: usize,
    /// Whether the indices lie in a plane of their own, rather than last in each pixel.
    pub has_plane: bool,
}

impl Palette {
    pub fn of(image: &Image) -> Result<Self> {
        let (format, layout, colormap) = (image.stored_shape()?.format, image.layout()?, image.colormap());
        let is_as_expected =
            (1..=256).contains(&colormap.len()) && (layout.has_plane || layout.pitch == format.colours + 1);
        decline_if(!is_as_expected || format.colours > 3, Reason::PngTransformed)?;
        let entries: [[f64; 4]; 256] = std::array::from_fn(|index| {
            let mut entry = [0.0, 0.0, 0.0, index as f64];
            // A gray pixel has one place for all three, and keeps the last.
            for (place, value) in
                layout.colours.into_iter().zip(colormap.get(index).copied().unwrap_or_default())
            {
                entry[place] = if format.sample == Sample::F32 { value } else { format.stored(value) };
            }
            entry
        });
        let entries = match format.sample {
            Sample::U8 => Entries::U8(Box::new(entries.map(|entry| entry.map(|value| value as u8)))),
            Sample::U16 => Entries::U16(Box::new(entries.map(|entry| entry.map(|value| value as u16)))),
            Sample::F32 => Entries::F32(Box::new(entries.map(|entry| entry.map(|value| value as f32)))),
        };
        Ok(Self { entries, count: colormap.len(), pitch: layout.pitch, has_plane: layout.has_plane })
    }

    /// Fails if an index has no entry. The host warns of that.
    ///
    /// # Safety
    /// `pixels` is a row of the image with a pixel for each index. `plane` is null, or is that row of its plane.
    pub unsafe fn fill(&self, indices: &[u8], pixels: *mut u8, plane: *mut u8) -> Result<()> {
        decline_if(self.has_plane && plane.is_null(), Reason::HostCannotProvideBlack)?;
        decline_if(
            usize::from(indices.iter().fold(0, |most, &it| it.max(most))) >= self.count,
            Reason::PngDamaged,
        )?;
        macro_rules! from {
            ($entries:expr) => {{
                // SAFETY: as the caller promises.
                let samples = |start: *mut u8, each| unsafe {
                    std::slice::from_raw_parts_mut(start.cast(), each * indices.len())
                };
                look_up(
                    $entries,
                    indices,
                    samples(pixels, self.pitch),
                    self.has_plane.then(|| samples(plane, 1)),
                )
            }};
        }
        match &self.entries {
            Entries::U8(entries) => from!(entries),
            Entries::U16(entries) => from!(entries),
            Entries::F32(entries) => from!(entries),
        }
        Ok(())
    }
}

fn look_up<T: Pod>(entries: &[[T; 4]; 256], indices: &[u8], pixels: &mut [T], plane: Option<&mut [T]>) {
    let entries = indices.iter().map(|&index| entries[usize::from(index)]);
    match plane {
        Some(plane) => {
            for ((pixel, index), entry) in pixels.as_chunks_mut::<4>().0.iter_mut().zip(plane).zip(entries) {
                pixel[..3].copy_from_slice(&entry[..3]);
                *index = entry[3];
            }
        }
        None if pixels.len() == 2 * indices.len() => {
            pixels
                .as_chunks_mut()
                .0
                .iter_mut()
                .zip(entries)
                .for_each(|(pixel, entry)| *pixel = [entry[0], entry[3]]);
        }
        None => pixels.as_chunks_mut().0.iter_mut().zip(entries).for_each(|(pixel, entry)| *pixel = entry),
    }
}
