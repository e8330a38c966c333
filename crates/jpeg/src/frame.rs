//! What a file says about its image, and the grid of blocks that follows from that.

use std::ops::Range;

/// The coefficients of 8×8 samples, row by row.
pub(crate) type Block = [i16; 64];

/// For each place in the order in which a file lists coefficients, the place in a [`Block`]. That order runs back and
/// forth along the diagonals.
pub(crate) const ZIGZAG: [u8; 64] = {
    let (mut order, mut row, mut column, mut i) = ([0; 64], 0, 0, 0);
    while i < 64 {
        order[i] = 8 * row + column;
        (row, column) = match ((row + column) % 2 == 0, row, column) {
            (true, _, 7) | (false, 0..7, 0) => (row + 1, column),
            (true, 0, _) | (false, 7, _) => (row, column + 1),
            (true, ..) => (row - 1, column + 1),
            (false, ..) => (row + 1, column - 1),
        };
        i += 1;
    }
    order
};

/// What the bytes of a pixel mean. The numbers are libjpeg's `J_COLOR_SPACE`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Colours {
    Gray = 1,
    Rgb = 2,
    YCbCr = 3,
    Cmyk = 4,
    Ycck = 5,
    /// These two have a fourth byte that means nothing.
    Rgbx = 7,
    Bgrx = 9,
}

impl Colours {
    /// The colours that a file can have.
    pub(crate) fn of_number(number: i32) -> Option<Self> {
        [Self::Gray, Self::Rgb, Self::YCbCr, Self::Cmyk, Self::Ycck]
            .into_iter()
            .find(|&it| it as i32 == number)
    }

    pub fn bytes(self) -> usize {
        match self {
            Self::Gray => 1,
            Self::Rgb | Self::YCbCr => 3,
            Self::Cmyk | Self::Ycck | Self::Rgbx | Self::Bgrx => 4,
        }
    }
}

/// One channel of the file, such as Cb.
#[derive(Clone, Copy, Debug)]
pub struct Component {
    pub id: u8,
    /// Its blocks in an MCU, across and down. The luma of 4:2:0 has (2, 2).
    pub sampling: (usize, usize),
    /// The numbers of its tables.
    pub quantizer: usize,
    pub dc_table: usize,
    pub ac_table: usize,
}

#[derive(Clone, Debug)]
pub struct Frame {
    pub width: usize,
    pub height: usize,
    pub colours: Colours,
    pub components: Vec<Component>,
    /// What each coefficient is divided by, in the order of a block.
    pub quantizers: [[u16; 64]; 4],
}

/// One pass of a file over the image. A sequential file has one, with all of every coefficient.
#[derive(Clone, Debug)]
pub struct Scan {
    /// Places in [`Frame::components`].
    pub components: Vec<usize>,
    /// Places in the zigzag order.
    pub coefficients: Range<usize>,
    /// The low bits that are left for later scans.
    pub shift: u32,
    /// Whether an earlier scan has had the higher bits, so that this one adds a single bit.
    pub refines: bool,
}

impl Frame {
    /// A component's blocks in an MCU. A lone component has one, whatever it says.
    pub(crate) fn sampling(&self, component: usize) -> (usize, usize) {
        if self.components.len() == 1 { (1, 1) } else { self.components[component].sampling }
    }

    /// The pixels of an MCU, across and down.
    pub(crate) fn mcu_size(&self) -> (usize, usize) {
        let samplings = (0..self.components.len()).map(|component| self.sampling(component));
        samplings.fold((8, 8), |most, (across, down)| (most.0.max(8 * across), most.1.max(8 * down)))
    }

    pub(crate) fn mcus_across(&self) -> usize {
        self.width.div_ceil(self.mcu_size().0)
    }

    pub(crate) fn mcu_rows(&self) -> usize {
        self.height.div_ceil(self.mcu_size().1)
    }

    /// The component of each block of an MCU: 0, 0, 0, 0, 1, 2 for 4:2:0.
    pub(crate) fn mcu_blocks(&self) -> Vec<usize> {
        let blocks = |component| {
            std::iter::repeat_n(component, self.sampling(component).0 * self.sampling(component).1)
        };
        (0..self.components.len()).flat_map(blocks).collect()
    }

    /// A component's blocks that hold some of the image, across and down. The MCUs at the edges may have more.
    pub(crate) fn blocks_of(&self, component: usize) -> (usize, usize) {
        let ((across, down), mcu) = (self.sampling(component), self.mcu_size());
        ((self.width * across).div_ceil(mcu.0), (self.height * down).div_ceil(mcu.1))
    }

    /// The image from a row of MCUs on, as a frame of its own.
    pub(crate) fn below(&self, mcu_row: usize) -> Self {
        let component = |(i, component): (usize, &Component)| Component {
            id: i as u8 + 1,
            sampling: self.sampling(i),
            ..*component
        };
        Self {
            height: self.height - mcu_row * self.mcu_size().1,
            components: self.components.iter().enumerate().map(component).collect(),
            ..*self
        }
    }

    /// The one scan of a sequential file.
    pub fn whole_scan(&self) -> Scan {
        Scan {
            components: (0..self.components.len()).collect(),
            coefficients: 0..64,
            shift: 0,
            refines: false,
        }
    }
}
