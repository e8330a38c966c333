//! Where a gradient runs, given the image's size and its `gradient:*` settings.

use crate::magick::Image;
use crate::magick::abi::Code;
use base::error::{Error, Reason, Result};
use plans::ops::drawing::{Course, Point};
use std::f64::consts::PI;
use std::ffi::CStr;

const GRAVITY_OPTIONS: Code = Code::new("MagickGravityOptions", 30, 33);

/// The gradient's start, and its course from there.
pub(super) fn of(image: &Image, is_radial: bool) -> Result<(Point, Course)> {
    let is_set = |name: &CStr| image.artifact(name).is_some();
    if is_set(c"gradient:bounding-box") {
        return Err(unfollowed(c"gradient:bounding-box"));
    }
    let (width, height) = image.size();
    let corner @ [right, bottom] = [width, height].map(|side| side as f64 - 1.0);
    let degrees = image.artifact(c"gradient:angle").map(|text| image.host.number(&text).0);
    if degrees.is_some_and(|degrees| !degrees.is_finite()) {
        return Err(unfollowed(c"gradient:angle"));
    }
    let [x1, y1, x2, y2] = numbers(image, c"gradient:vector")?.unwrap_or_else(|| direction(image, corner));
    if is_radial {
        let centre = numbers(image, c"gradient:center")?.unwrap_or([x2 / 2.0, y2 / 2.0]);
        let radii =
            numbers(image, c"gradient:radii")?.unwrap_or_else(|| diameters(image, corner).map(|it| it / 2.0));
        return Ok(([x1, y1], Course::Radial { centre, radii, angle: PI * degrees.unwrap_or(0.0) / 180.0 }));
    }
    if let Some(degrees) = degrees {
        // The line goes through the middle, and is just long enough for two corners to have the two colours.
        let (sine, cosine) = (PI * (degrees - 90.0) / 180.0).sin_cos();
        let length = (right * cosine).abs() + (bottom * sine).abs();
        let end = |length: f64| [0.5 * (right + length * cosine), 0.5 * (bottom + length * sine)];
        return Ok((end(-length), Course::Linear { end: end(length) }));
    }
    let is_steered = [c"gradient:direction", c"gradient:extent", c"gradient:vector"].into_iter().any(is_set);
    let runs_down = !is_steered && height > 1;
    Ok(([x1, y1], Course::Linear { end: [if runs_down { 0.0 } else { x2 }, y2] }))
}

fn unfollowed(name: &CStr) -> Error {
    Reason::GradientSetting.with(&[&name.to_string_lossy()])
}

/// The start and the end that `gradient:direction` stands for. `[right, bottom]` is the image's last pixel.
fn direction(image: &Image, [right, bottom]: Point) -> [f64; 4] {
    let host = image.host;
    let gravity =
        image.artifact(c"gradient:direction").and_then(|name| host.parse_option(GRAVITY_OPTIONS, &name));
    match gravity.map(|gravity| host.option_name(GRAVITY_OPTIONS, gravity)).as_deref() {
        Some("NorthWest") => [right, bottom, 0.0, 0.0],
        Some("North") => [0.0, bottom, 0.0, 0.0],
        Some("NorthEast") => [0.0, bottom, right, 0.0],
        Some("West") => [right, 0.0, 0.0, 0.0],
        Some("East") => [0.0, 0.0, right, 0.0],
        Some("SouthWest") => [right, 0.0, 0.0, bottom],
        Some("South") if host.quirks.south_gradient_goes_by_the_width => [0.0, 0.0, 0.0, right],
        Some("South") => [0.0, 0.0, 0.0, bottom],
        _ => [0.0, 0.0, right, bottom],
    }
}

/// The size of the ellipse that `gradient:extent` stands for.
fn diameters(image: &Image, [right, bottom]: Point) -> Point {
    let extent = image.artifact(c"gradient:extent").unwrap_or_default();
    match &extent.as_bytes().to_ascii_lowercase()[..] {
        b"diagonal" => [(right * right + bottom * bottom).sqrt(); 2],
        b"ellipse" => [right, bottom],
        b"minimum" => [right.min(bottom); 2],
        _ => [right.max(bottom); 2],
    }
}

/// A setting of exactly `N` numbers, with commas or spaces between them.
fn numbers<const N: usize>(image: &Image, name: &CStr) -> Result<Option<[f64; N]>> {
    let Some(text) = image.artifact(name) else { return Ok(None) };
    let text = text.to_string_lossy();
    let words = text.split([',', ' ']).filter(|word| !word.is_empty());
    // The host casts a start to a whole number, which is undefined for a huge one.
    let numbers: Option<Vec<f64>> =
        words.map(|word| word.parse().ok().filter(|it: &f64| it.abs() < 1e15)).collect();
    let numbers = numbers.filter(|_| !text.trim_start().starts_with(',')).and_then(|all| all.try_into().ok());
    numbers.map(Some).ok_or_else(|| unfollowed(name))
}
