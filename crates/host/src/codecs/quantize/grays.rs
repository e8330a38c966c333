//! The host's special cases for gray images.

use super::behaviours::{Behaviour, Behaviours};
use crate::magick::{Access, Image, abi};
use base::error::Result;
use quantize::{Area, Colour};

/// The host begins by giving a gray image a palette of all its levels, which it soon replaces. This leaves what lasts of that:
/// the class, and the type. The palette itself is not valid.
pub(super) fn mark(image: &Image) -> Result<()> {
    if !image.has_palette() {
        image.replace_colormap(&[[0.0; 4]], 1)?;
    }
    image.touch()?;
    image.set(abi::TYPE, abi::GRAYSCALE_TYPE.on(image.host));
    image.set_monochrome();
    Ok(())
}

/// [`mark`] with a valid palette, which a change of colourspace goes by. The first float of each level stands for the others.
pub(super) fn index(image: &Image, areas: &[Area]) -> Result<()> {
    if !image.has_palette() {
        let (scale, mut entries) = (image.scale(), Vec::new());
        let mut index_of_level = vec![None; image.host.range as usize + 1];
        image.replace_colormap(&[[0.0; 4]], index_of_level.len())?;
        for area in areas {
            let (lent, mut indices) = (image.lend(area, Access::Update)?, Vec::with_capacity(area.pixels()));
            lent.pixels().each(|pixel| {
                let [red, green, blue, _] = pixel.map(f64::from);
                indices.push(
                    *index_of_level[(red.clamp(0.0, scale.range) + 0.5) as usize].get_or_insert_with(|| {
                        entries.push([red, green, blue, scale.opaque()]);
                        (entries.len() - 1) as u16
                    }),
                );
            });
            let (layout, stride) = (lent.layout, lent.stride);
            lent.change(|parts| layout.paint(parts, (stride, area.width), &indices, (&entries, 0), 1))?;
        }
        image.set(abi::COLORS, entries.len());
        image.set_entries(entries.into_iter());
    }
    mark(image)
}

/// Turns the first entry of a palette black or white, and the second the other of the two.
pub(super) fn make_bilevel(image: &Image, entries: &mut [Colour], behaviours: Behaviours) {
    const WEIGHTS: [f64; 3] = [0.212656, 0.715158, 0.072186];
    let (host, range) = (image.host, f64::from(image.host.range));
    let luma = |entry: &Colour| {
        let terms = WEIGHTS.iter().zip(entry);
        match (behaviours.has(Behaviour::LumaIsEncoded), behaviours.has(Behaviour::LumaIsFloat)) {
            (true, _) => terms.map(|(weight, &sample)| weight * host.encode_gamma(sample)).sum(),
            (_, true) => {
                f64::from(terms.map(|(&weight, &sample)| weight as f32 * sample as f32).sum::<f32>())
            }
            _ => terms.map(|(weight, sample)| weight * sample).sum(),
        }
    };
    let is_light = luma(&entries[0]) >= range / 2.0;
    let is_white = match entries.get(1) {
        Some(second) => {
            luma(&entries[0]) > luma(second) || is_light && behaviours.has(Behaviour::LightPairIsSwapped)
        }
        None => is_light && behaviours.has(Behaviour::LoneGrayMayBeWhite),
    };
    for (entry, is_white) in entries.iter_mut().zip([is_white, !is_white]) {
        entry[..3].fill(if is_white { range } else { 0.0 });
    }
}
