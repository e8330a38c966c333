//! Copying and clearing part of a row.

use crate::image::Alpha;
use crate::packing::Packing;
use crate::plain::Stored;

/// Copies pixels into a row that has as many colours. Where the source stores no alpha, they are opaque.
pub fn copy(from: &Packing, source: &[u8], to: &Packing, target: &mut [u8]) {
    if (from.pitch, from.format.channels) == (to.pitch, to.format.channels) {
        target.copy_from_slice(source);
    } else {
        for_colours!(to.format, repack(from, source, to, target))
    }
}

fn repack<T: Stored, const COLOURS: usize>(from: &Packing, source: &[u8], to: &Packing, target: &mut [u8]) {
    let (source, target): (&[T], &mut [T]) = (bytemuck::cast_slice(source), bytemuck::cast_slice_mut(target));
    let ([gives_alpha, takes_alpha], opaque) =
        ([from, to].map(|it| it.format.alpha != Alpha::None), T::store(to.opaque()));
    for (own, given) in target.chunks_exact_mut(to.pitch).zip(source.chunks_exact(from.pitch)) {
        own[..COLOURS].copy_from_slice(&given[..COLOURS]);
        if takes_alpha {
            own[COLOURS] = if gives_alpha { given[COLOURS] } else { opaque };
        }
    }
}

/// Makes pixels transparent, and leaves their colours. They have alpha.
pub fn clear(packing: &Packing, pixels: &mut [u8]) {
    fn clear<T: Stored, const COLOURS: usize>(packing: &Packing, pixels: &mut [u8]) {
        let transparent = T::store(packing.transparent());
        let pixels = bytemuck::cast_slice_mut(pixels).chunks_exact_mut(packing.pitch);
        pixels.for_each(|pixel| pixel[COLOURS] = transparent);
    }
    for_colours!(packing.format, clear(packing, pixels))
}
