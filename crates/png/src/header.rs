//! What a file's `IHDR` chunk says, and the rows that follow from it.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Colours {
    Gray = 0,
    Rgb = 2,
    Palette = 3,
    GrayAlpha = 4,
    Rgba = 6,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Header {
    pub width: usize,
    pub height: usize,
    /// The bits of a sample.
    pub depth: usize,
    pub colours: Colours,
    pub is_interlaced: bool,
}

/// A part of the image that is stored as an image of its own: every `step`th column and row, from `start` on.
#[derive(Clone, Copy)]
pub(crate) struct Pass {
    pub start: (usize, usize),
    pub step: (usize, usize),
}

const fn pass(start: (usize, usize), step: (usize, usize)) -> Pass {
    Pass { start, step }
}

const WHOLE: [Pass; 1] = [pass((0, 0), (1, 1))];
const INTERLACED: [Pass; 7] = [
    pass((0, 0), (8, 8)),
    pass((4, 0), (8, 8)),
    pass((0, 4), (4, 8)),
    pass((2, 0), (4, 4)),
    pass((0, 2), (2, 4)),
    pass((1, 0), (2, 2)),
    pass((0, 1), (1, 2)),
];

/// A row as it is stored.
#[derive(Clone, Copy)]
pub(crate) struct Row {
    /// Its length, without the byte that names its filter.
    pub bytes: usize,
    /// Whether it is the first of its pass, and so has only zeros above it.
    pub is_top: bool,
}

impl Header {
    /// Gives `None` for numbers that no PNG has.
    pub fn new(size: (u32, u32), depth: u32, colour_type: u32, interlace: u32) -> Option<Self> {
        let (colours, depths): (_, &[u32]) = match colour_type {
            0 => (Colours::Gray, &[1, 2, 4, 8, 16]),
            2 => (Colours::Rgb, &[8, 16]),
            3 => (Colours::Palette, &[1, 2, 4, 8]),
            4 => (Colours::GrayAlpha, &[8, 16]),
            6 => (Colours::Rgba, &[8, 16]),
            _ => return None,
        };
        let has_sides = [size.0, size.1].iter().all(|side| (1..1 << 31).contains(side));
        (has_sides && depths.contains(&depth) && interlace <= 1).then_some(Self {
            width: size.0 as usize,
            height: size.1 as usize,
            depth: depth as usize,
            colours,
            is_interlaced: interlace == 1,
        })
    }

    /// Reads the chunk, from its length up to its checksum.
    pub fn parse(chunk: &[u8; 21]) -> Option<Self> {
        let [b'I', b'H', b'D', b'R', ref size @ .., depth, colour_type, 0, 0, interlace] =
            *chunk.strip_prefix(&[0, 0, 0, 13])?
        else {
            return None;
        };
        let side = |i: usize| u32::from_be_bytes(size.as_chunks().0[i]);
        Self::new((side(0), side(1)), depth.into(), colour_type.into(), interlace.into())
    }

    /// The chunk's data.
    pub(crate) fn to_bytes(self) -> Vec<u8> {
        let [width, height] = [self.width, self.height].map(|side| (side as u32).to_be_bytes());
        let rest = [self.depth as u8, self.colours as u8, 0, 0, self.is_interlaced.into()];
        [&width[..], &height, &rest].concat()
    }

    /// Whether a pixel is an index of at most a byte: into a palette, or into the levels of gray.
    pub fn is_indexed(&self) -> bool {
        matches!(self.colours, Colours::Gray | Colours::Palette) && self.depth <= 8
    }

    fn pixel_bits(&self) -> usize {
        self.depth
            * match self.colours {
                Colours::Gray | Colours::Palette => 1,
                Colours::GrayAlpha => 2,
                Colours::Rgb => 3,
                Colours::Rgba => 4,
            }
    }

    /// The bytes of a pixel, rounded up. That is how far a filter looks to the left.
    pub fn pixel_bytes(&self) -> usize {
        self.pixel_bits().div_ceil(8)
    }

    /// The length of a row as libpng hands it out, with a byte for each pixel of under 8 bits.
    pub fn unpacked_row_bytes(&self) -> usize {
        self.width * self.pixel_bytes()
    }

    pub(crate) fn passes(&self) -> &'static [Pass] {
        if self.is_interlaced { &INTERLACED } else { &WHOLE }
    }

    /// The bytes of each row of a pass, and their number. A pass without columns has no rows either.
    pub(crate) fn size_of(&self, Pass { start, step }: Pass) -> (usize, usize) {
        let bytes = (self.width.saturating_sub(start.0).div_ceil(step.0) * self.pixel_bits()).div_ceil(8);
        (bytes, if bytes == 0 { 0 } else { self.height.saturating_sub(start.1).div_ceil(step.1) })
    }

    pub(crate) fn rows(self) -> impl Iterator<Item = Row> + Send {
        self.passes().iter().flat_map(move |&pass| {
            let (bytes, count) = self.size_of(pass);
            (0..count).map(move |y| Row { bytes, is_top: y == 0 })
        })
    }

    /// The number of times that a row is asked for: each once in every pass.
    pub fn turns(&self) -> usize {
        self.passes().len() * self.height
    }

    /// The length of all the filtered rows.
    pub fn stream_bytes(&self) -> usize {
        let sizes = self.passes().iter().map(|&pass| self.size_of(pass));
        sizes.fold(0, |sum, (bytes, rows)| sum.saturating_add((bytes + 1).saturating_mul(rows)))
    }
}
