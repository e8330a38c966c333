//! Images to quantize, as 16-bit PAM files.

use fastrand::Rng;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Content {
    Noise,
    /// Slopes with a little noise, as in a photo.
    Smooth,
    /// Runs of a few colours, each made of bytes.
    Few,
    Gray,
    BlackAndWhite,
    Flat,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Alpha {
    None,
    Opaque,
    OnOrOff,
    Any,
}

pub const CONTENTS: [Content; 8] = {
    use Content::*;
    [Noise, Smooth, Smooth, Few, Few, Gray, BlackAndWhite, Flat]
};
pub const ALPHAS: [Alpha; 6] =
    [Alpha::None, Alpha::None, Alpha::None, Alpha::Opaque, Alpha::OnOrOff, Alpha::Any];

pub fn pam(random: &mut Rng, content: Content, alpha: Alpha, (width, height): (usize, usize)) -> Vec<u8> {
    let (depth, kind) = if alpha == Alpha::None { (3, "RGB") } else { (4, "RGB_ALPHA") };
    let header =
        format!("P7\nWIDTH {width}\nHEIGHT {height}\nDEPTH {depth}\nMAXVAL 65535\nTUPLTYPE {kind}\nENDHDR\n");
    let few: Vec<[u16; 3]> =
        (0..random.usize(2..300)).map(|_| [0; 3].map(|_| 257 * random.u16(..256))).collect();
    let slopes = [0; 3].map(|_| (random.usize(..900), random.usize(..900)));
    let (mut file, mut colour, mut is_clear) = (header.into_bytes(), few[0], false);
    for (x, y) in (0..height).flat_map(|y| (0..width).map(move |x| (x, y))) {
        let is_new = random.usize(..4) == 0;
        colour = match content {
            Content::Noise => [0; 3].map(|_| random.u16(..)),
            Content::Smooth => slopes.map(|slope| (x * slope.0 + y * slope.1 + random.usize(..700)) as u16),
            Content::Few if is_new => *random.choice(&few).unwrap(),
            Content::Gray if is_new || x + y == 0 => [random.u16(..); 3],
            Content::BlackAndWhite => [if is_new { 0 } else { u16::MAX }; 3],
            _ => colour,
        };
        is_clear ^= random.usize(..9) == 0;
        let last = match alpha {
            Alpha::OnOrOff | Alpha::Any if is_clear => 0,
            Alpha::Any if x % 3 > 0 => random.u16(..),
            _ => u16::MAX,
        };
        file.extend(colour.into_iter().chain([last]).take(depth).flat_map(u16::to_be_bytes));
    }
    file
}
