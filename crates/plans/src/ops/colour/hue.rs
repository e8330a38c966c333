//! The hue-based colour models for one colour, as `kernels/colour/hue.cl` has them for images.

use crate::image::{EPSILON, Format};
use base::release::Quirks;
use serde::{Deserialize, Serialize};

/// Red, green and blue, in sample units.
pub type Colour = [f64; 3];

kernel_enum! {
    /// HSB and HSV differ only in how they round.
    pub enum Model {
        Hsl,
        Hsb,
        Hsv,
    }
}

/// A colour in one of the models.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct Tones {
    /// In turns.
    pub hue: f64,
    pub saturation: f64,
    /// Lightness, brightness or value.
    pub level: f64,
}

/// Twice the lightness's distance from black or white, whichever is nearer.
fn headroom(lightness: f64) -> f64 {
    if lightness <= 0.5 { 2.0 * lightness } else { 2.0 - 2.0 * lightness }
}

impl Model {
    /// The host's `ConvertRGBToHSL`, `ConvertRGBToHSB` or `ConvertRGBToHSV`.
    pub(super) fn split(self, colour: Colour, format: &Format, quirks: &Quirks) -> Tones {
        let scale = 1.0 / f64::from(format.range);
        let [red, green, blue] = if self == Self::Hsb { colour } else { colour.map(|value| scale * value) };
        let (top, bottom) = (red.max(green).max(blue), red.min(green).min(blue));
        let chroma = top - bottom;
        let sixths = |wrap: f64| match () {
            () if top - red < EPSILON => (green - blue) / chroma + if green < blue { wrap } else { 0.0 },
            () if top - green < EPSILON => 2.0 + (blue - red) / chroma,
            () => 4.0 + (red - green) / chroma,
        };
        if self == Self::Hsb {
            if top.abs() < EPSILON {
                return Tones::default();
            }
            let turn = if chroma < EPSILON { 0.0 } else { sixths(0.0) / 6.0 };
            return Tones { hue: turn + f64::from(turn < 0.0), saturation: chroma / top, level: scale * top };
        }
        let level = if self == Self::Hsl { (top + bottom) / 2.0 } else { top };
        if chroma <= 0.0 {
            return Tones { level, ..Tones::default() };
        }
        let most = if self == Self::Hsl { headroom(level) } else { top };
        let saturation =
            if quirks.saturation_divides { chroma / most } else { chroma * format.reciprocal(most) };
        Tones { hue: sixths(6.0) * (60.0 / 360.0), saturation, level }
    }

    /// The reverse of [`Self::split`], as in the host's `ConvertHSLToRGB`, `ConvertHSBToRGB` and `ConvertHSVToRGB`.
    pub(super) fn join(self, tones: Tones, format: &Format, quirks: &Quirks) -> Colour {
        let Tones { hue, saturation, level } = tones;
        let (h, high, middle, low) = if self == Self::Hsb {
            let saturation = if saturation.abs() < EPSILON { 0.0 } else { saturation };
            let h = 6.0 * (hue - hue.floor());
            let away = if h as i32 % 2 == 1 { h.fract() } else { 1.0 - h.fract() };
            (h, level, level * (1.0 - saturation * away), level * (1.0 - saturation))
        } else {
            let (most, share) = if self == Self::Hsl { (headroom(level), 0.5) } else { (level, 1.0) };
            let (chroma, degrees) = (most * saturation, hue * 360.0);
            let (low, h) = (level - share * chroma, (degrees - 360.0 * (degrees / 360.0).floor()) / 60.0);
            if quirks.full_turn_is_black && !(0.0..6.0).contains(&h) {
                return [0.0; 3];
            }
            (h, low + chroma, low + chroma * (1.0 - (h - 2.0 * (h / 2.0).floor() - 1.0).abs()), low)
        };
        let arranged = match h as i32 {
            1 => [middle, high, low],
            2 => [low, high, middle],
            3 => [low, middle, high],
            4 => [middle, low, high],
            5 => [high, low, middle],
            _ => [high, middle, low],
        };
        arranged.map(|value| f64::from(format.range) * value)
    }
}
