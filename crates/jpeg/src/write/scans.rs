//! The tokens of one scan: a [`Part`] for each strip, and the [`Whole`] that joins them.
//!
//! Two things tie a strip to the one above. A DC is written as the difference from the one before, and a run of empty
//! blocks may go on across the seam. So a part keeps its *head* back: its first MCU, or its leading empty blocks. What
//! follows the head does not depend on anything above.

use super::blocks::{self, Band, Corrections, EmptyRun};
use super::tokens::{Counts, MOST_FOR_A_BLOCK, Pen, first_ac_kind, first_dc_kind};
use crate::frame::{Block, Frame, Scan};
use base::Vectors;
use base::error::{Reason, Result};

/// What a scan carries from one block to the next.
#[derive(Default)]
struct Carried {
    dc: [i32; 4],
    run: EmptyRun,
}

/// One scan of one frame. It has either the DC of every component, or some AC of one, or else everything.
#[derive(Clone, Copy)]
pub(super) struct Pass<'a> {
    pub frame: &'a Frame,
    pub scan: &'a Scan,
    /// As [`Frame::mcu_blocks`].
    pub mcu_blocks: &'a [usize],
    pub vectors: Vectors,
}

#[derive(Default)]
pub(super) struct Part {
    first_mcu: Vec<Block>,
    /// The leading empty blocks, in groups: so many with these corrections each.
    leading: Vec<(u32, Corrections)>,
    is_past_head: bool,
    /// The tokens, in a piece for each row of MCUs.
    pub pieces: Vec<Box<[u16]>>,
    carried: Carried,
}

pub(super) struct Whole {
    pub pieces: Vec<Box<[u16]>>,
    pub counts: Box<Counts>,
    carried: Carried,
}

/// A buffer with room for the tokens of so many blocks.
pub(super) fn buffer_for(blocks: usize) -> Vec<u16> {
    vec![0; blocks * MOST_FOR_A_BLOCK + EmptyRun::MOST_TOKENS]
}

impl Pass<'_> {
    fn first_ac_kind(&self) -> usize {
        first_ac_kind(self.frame.components[self.scan.components[0]].ac_table)
    }

    /// Adds a row of MCUs to a part. `buffer` is from [`buffer_for`].
    pub fn add_row(
        &self,
        part: &mut Part,
        mcu_row: usize,
        blocks: &[Block],
        buffer: &mut [u16],
    ) -> Result<()> {
        let count = match self.scan.coefficients.start {
            0 => self.add_mcus(part, blocks, buffer),
            _ => self.add_bands(part, mcu_row, blocks, buffer),
        };
        let mut piece = Vec::new();
        piece.try_reserve_exact(count).map_err(|_| Reason::NoMemoryForBand)?;
        piece.extend_from_slice(&buffer[..count]);
        part.pieces.push(piece.into());
        Ok(())
    }

    fn add_mcus(&self, part: &mut Part, mut blocks: &[Block], buffer: &mut [u16]) -> usize {
        if !std::mem::replace(&mut part.is_past_head, true) {
            let first;
            (first, blocks) = blocks.split_at(self.mcu_blocks.len());
            part.first_mcu = first.into();
            // This only leaves the DC values that the next MCU needs.
            self.write_mcus(&mut part.carried, first, buffer);
        }
        self.write_mcus(&mut part.carried, blocks, buffer)
    }

    /// Returns the number of tokens.
    fn write_mcus(&self, carried: &mut Carried, blocks: &[Block], buffer: &mut [u16]) -> usize {
        let (shift, refines, has_ac) = (self.scan.shift, self.scan.refines, self.scan.codes_ac());
        self.vectors.run(
            #[inline(always)]
            || {
                let mut pen = Pen::new(buffer);
                if refines {
                    for some in blocks.chunks(48) {
                        let bits =
                            some.iter().fold(0, |bits, block| bits << 1 | (block[0] >> shift & 1) as u64);
                        pen.bare(bits, some.len() as u32);
                    }
                    return pen.count;
                }
                for mcu in blocks.chunks_exact(self.mcu_blocks.len()) {
                    for (block, &i) in mcu.iter().zip(self.mcu_blocks) {
                        let (component, dc) = (&self.frame.components[i], i32::from(block[0] >> shift));
                        pen.value(
                            first_dc_kind(component.dc_table),
                            dc - std::mem::replace(&mut carried.dc[i], dc),
                        );
                        if has_ac {
                            blocks::sequential(&mut pen, first_ac_kind(component.ac_table), block);
                        }
                    }
                }
                pen.count
            },
        )
    }

    /// A scan of one component goes through its blocks row by row, and leaves out those that only fill an MCU.
    fn add_bands(&self, part: &mut Part, mcu_row: usize, blocks: &[Block], buffer: &mut [u16]) -> usize {
        let (component, first_kind) = (self.scan.components[0], self.first_ac_kind());
        let ((across, down), (columns, rows)) =
            (self.frame.sampling(component), self.frame.blocks_of(component));
        let first = self.mcu_blocks.partition_point(|&other| other < component);
        self.vectors.run(
            #[inline(always)]
            || {
                let mut pen = Pen::new(buffer);
                for y in 0..down.min(rows - mcu_row * down) {
                    let mcus = blocks.chunks_exact(self.mcu_blocks.len());
                    for block in mcus.flat_map(|mcu| &mcu[first + y * across..][..across]).take(columns) {
                        let band = Band::new(block, self.scan);
                        if !band.is_empty() {
                            part.is_past_head = true;
                            part.carried.run.end(&mut pen, first_kind);
                        }
                        match (band.write(&mut pen, first_kind), part.leading.last_mut()) {
                            (None, _) => {}
                            (Some(rest), _) if part.is_past_head => {
                                part.carried.run.add(&mut pen, first_kind, rest)
                            }
                            (Some(rest), Some((count, last))) if rest.count + last.count == 0 => *count += 1,
                            (Some(rest), _) => part.leading.push((1, rest)),
                        }
                    }
                }
                pen.count
            },
        )
    }

    /// Appends the part of the next strip, whose tokens have these counts.
    pub fn join(&self, whole: &mut Whole, part: Part, counts: &Counts) {
        let mut buffer = buffer_for(part.first_mcu.len() + part.leading.len() + 1);
        let count = self.write_mcus(&mut whole.carried, &part.first_mcu, &mut buffer);
        let mut pen = Pen::new(&mut buffer);
        pen.count = count;
        for &(blocks, corrections) in &part.leading {
            (0..blocks).for_each(|_| whole.carried.run.add(&mut pen, self.first_ac_kind(), corrections));
        }
        if part.is_past_head {
            std::mem::replace(&mut whole.carried, part.carried).run.end(&mut pen, self.first_ac_kind());
        }
        let count = pen.count;
        whole.add_seam(&buffer[..count]);
        whole.pieces.extend(part.pieces);
        whole.counts.add(counts);
    }

    /// Ends the scan, once every part has been joined.
    pub fn end(&self, whole: &mut Whole) {
        let last = Part { is_past_head: true, ..Part::default() };
        self.join(whole, last, &Counts::new());
    }
}

impl Whole {
    pub fn new() -> Self {
        Self { pieces: Vec::new(), counts: Counts::new(), carried: Carried::default() }
    }

    fn add_seam(&mut self, tokens: &[u16]) {
        self.counts.count(tokens);
        self.pieces.push(tokens.into());
    }
}
