//! The self-checks, in trials of the host's own coder. They are made before the file's type is known, so each has several images.

use crate::codecs::trial::{self, both_ways, byte, random};
use crate::magick::{Image, Owned};
use crate::self_check;
use base::error::Result;
use png::{Colours, Header, chunks};

/// Gives a sample as a byte, from its column, its row and its channel.
type Painter = fn(usize, usize, usize) -> u8;

const SIZE: (usize, usize) = (45, 49);

/// How the images differ that the two ways read.
pub(super) fn reading(subject: &Image) -> Result<Option<String>> {
    // The subject has no size yet.
    subject.blank((1, 1))?.check_space_for(3, SIZE)?;
    for (colours, depth, is_interlaced) in
        [(Colours::Gray, 8, false), (Colours::Palette, 4, true), (Colours::Rgba, 8, false)]
    {
        let file = chunks::sample(
            Header { width: SIZE.0, height: SIZE.1, depth, colours, is_interlaced },
            |i, y| byte(i, y, 0),
        );
        let (ours, theirs) = both_ways(|| subject.decode(&file))?;
        if let Some(difference) = self_check::difference(&ours, &theirs)? {
            return Ok(Some(difference));
        }
    }
    Ok(None)
}

/// How the files differ that the two ways write, or the images that they leave behind. A `PNG8` has no filters to choose, so
/// that image is tried only if the coder `has_survey`.
pub(super) fn writing(subject: &Image, has_survey: bool) -> Result<Option<String>> {
    subject.check_space_for(3, SIZE)?;
    // One pixel in seven is not black, so that there are few colours, but over 256.
    let sparse =
        |x, y, channel| if random([x, y, 3]).is_multiple_of(7) { random([x, y, channel]) as u8 } else { 0 };
    let gray = |x, y, _| byte(x, y, 0) & 0x3f;
    let images: [(_, Painter); 3] = [(c"PNG", byte), (c"PNG", gray), (c"PNG8", sparse)];
    for (format, byte) in images.into_iter().take(2 + usize::from(has_survey)) {
        let (ours, theirs) = both_ways(|| {
            let image = painted(subject, byte)?;
            // Other chunks may have the time of day.
            let is_wanted =
                |name: &[u8; 4]| name[0].is_ascii_uppercase() || [b"tRNS", b"bKGD"].contains(&name);
            Ok((
                chunks::join(chunks::split(&image.encode(format)?).filter(|chunk| is_wanted(chunk.0))),
                image,
            ))
        })?;
        if let Some(difference) =
            trial::difference(&ours.0, &theirs.0).or(self_check::difference(&ours.1, &theirs.1)?)
        {
            return Ok(Some(difference));
        }
    }
    Ok(None)
}

fn painted(subject: &Image, byte: Painter) -> Result<Owned> {
    let (image, step) = (subject.blank(SIZE)?, f64::from(subject.host.range / 255));
    // ImageMagick 6's fourth sample is an opacity.
    image.paint(&image.stored_shape()?, |x, y, channel| {
        if channel < 3 { f64::from(byte(x, y, channel)) * step } else { 0.0 }
    })?;
    Ok(image)
}
