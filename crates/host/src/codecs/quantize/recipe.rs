//! What a call's options mean for one image: all that decides its palette and its indices, apart from its pixels.

use super::behaviours::{Behaviour, Behaviours};
use crate::magick::{Host, Image, Options, abi};
use base::error::{Reason, Result, decline_if};
use quantize::{Colormap, Dither, Limits, Method, Palette, Tree};

/// The levels of a full tree.
pub(super) const FULL_DEPTH: usize = 8;

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Recipe {
    pub limits: Limits,
    /// Whether alpha counts.
    pub has_alpha: bool,
    pub dither: Dither,
    dithers_only_if_reduced: bool,
    colormap: Colormap,
}

impl Recipe {
    pub fn new(image: &Image, options: &Options, behaviours: Behaviours, is_gray: bool) -> Result<Self> {
        let mut limits = limits(image.host, options, behaviours);
        if options.depth == 0 {
            limits.depth -= usize::from(image.has_alpha() && limits.depth > 5);
            limits.depth = if is_gray { FULL_DEPTH } else { limits.depth };
        }
        Ok(Self {
            limits,
            has_alpha: alpha_counts(image, options),
            dither: dither(image, options, behaviours)?,
            dithers_only_if_reduced: behaviours.has(Behaviour::DithersOnlyIfReduced),
            colormap: colormap(image.host, behaviours),
        })
    }

    /// The palette of a tree that has all the image's pixels, and the dither to map them with.
    pub fn finish(&self, mut tree: Tree) -> Result<(Palette, Dither)> {
        let is_skipped = self.dithers_only_if_reduced && tree.colours() <= self.limits.colours;
        let method = if is_skipped { Method::None } else { self.dither.method };
        tree.reduce()?;
        Ok((tree.into_palette(self.colormap)?, Dither { method, ..self.dither }))
    }
}

/// The most entries that a colormap can have.
pub(super) fn colormap_room(host: &Host) -> usize {
    host.range as usize + 1
}

pub(super) fn colormap(host: &Host, behaviours: Behaviours) -> Colormap {
    let counts = [(Behaviour::AllColoursStayDouble, 3), (Behaviour::RedAndGreenStayDouble, 2)];
    let doubles = counts.into_iter().find(|count| behaviours.has(count.0)).map_or(0, |count| count.1);
    Colormap { room: colormap_room(host), doubles }
}

/// The limits for a list. By default a tree has a level for each factor of 4 in the number of colours, and one more unless
/// there is a dither.
pub(super) fn limits(host: &Host, options: &Options, behaviours: Behaviours) -> Limits {
    let colours = if options.colours == 0 { usize::MAX } else { options.colours }.min(colormap_room(host));
    let usual_depth = colours.ilog(4) as usize + 2 - usize::from(options.is_dithered);
    Limits {
        colours,
        depth: if options.depth == 0 { usual_depth } else { options.depth },
        spares_nodes: behaviours.has(Behaviour::SparesNodes),
    }
}

/// Whether the call asks for black and white.
pub(super) fn is_bilevel(host: &Host, options: &Options) -> bool {
    options.colours == 2
        && [abi::GRAY, abi::LINEAR_GRAY].iter().any(|gray| options.space == Some(gray.on(host)))
}

pub(super) fn alpha_counts(image: &Image, options: &Options) -> bool {
    image.has_alpha() && !is_bilevel(image.host, options)
}

/// `dither:diffusion-amount`, which may be a percentage.
pub(super) fn amount(image: &Image) -> Result<f64> {
    let amount =
        image.artifact(c"dither:diffusion-amount").map_or(1.0, |text| match image.host.number(&text) {
            (number, [b'%', ..]) => number * 0.01,
            (number, _) => number,
        });
    decline_if(!(-1e3..=1e3).contains(&amount), Reason::QuantizeAmount).map(|()| amount)
}

pub(super) fn dither(image: &Image, options: &Options, behaviours: Behaviours) -> Result<Dither> {
    let amount = if options.method == Method::None { 1.0 } else { amount(image)? };
    Ok(Dither { method: options.method, amount, is_gentle: behaviours.has(Behaviour::GentleDither) })
}
