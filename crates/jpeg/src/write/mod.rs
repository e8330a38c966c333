//! Encoding an image, from its quantizers to the marker that ends it. The caller has written what comes before.
//!
//! 1. For each strip, libjpeg turns pixels into blocks, and `scans` turns those into `tokens` for every scan at once.
//! 2. The counts of the tokens give the optimal tables, which libjpeg works out.
//! 3. The tokens are coded, a piece on each thread, and `file` joins the pieces bit by bit.
//!
//! Tokens seldom take half the room of the blocks that libjpeg would keep. With fixed tables libjpeg keeps none, so each round's
//! tokens are then coded at once.

#![forbid(unsafe_code)]

mod blocks;
mod file;
mod scans;
mod tokens;

use crate::division::{Division, Rows, Transfer};
use crate::frame::{Colours, Frame, Scan};
use crate::huffman::Tables;
use crate::libjpeg::{Compressor, Libjpeg};
use crate::markers;
use base::Vectors;
use base::error::{Reason, Result, decline_if};
use file::File;
pub use file::Sink;
use process::threads::runs;
use scans::{Part, Pass, Whole};
use std::ops::Range;
use tokens::{Codes, Counts, MOST_TABLES};

/// With fixed tables, a round has at most this many pixels.
const STREAMED_PIXELS: usize = 2 << 20;

/// About this many tokens are coded at a time. A thread is started only for this many.
const BATCH_TOKENS: usize = 3 << 20;
const THREAD_TOKENS: usize = 200_000;

#[derive(Clone, Debug)]
pub struct Writing {
    pub frame: Frame,
    /// The colours of the caller's rows.
    pub input: Colours,
    /// A `J_DCT_METHOD`.
    pub dct: i32,
    /// There are several in a progressive file.
    pub scans: Vec<Scan>,
    /// With `None`, each scan gets the tables that are best for it.
    pub fixed_tables: Option<Tables>,
}

/// Some tokens, and the number of their scan.
type Piece = (usize, Box<[u16]>);

impl Writing {
    pub fn is_progressive(&self) -> bool {
        self.scans.len() > 1
    }

    /// Fails unless the scans and the tables are of the sorts that libjpeg chooses by itself.
    pub(crate) fn check(&self) -> Result<()> {
        let all = self.frame.whole_scan();
        let is_usual = |scan: &Scan| match (scan.coefficients.start, scan.coefficients.end) {
            (0, end) => {
                scan.components == all.components && end == if self.is_progressive() { 1 } else { 64 }
            }
            _ => scan.components.len() == 1,
        };
        let has_few_tables =
            self.frame.components.iter().all(|it| it.dc_table.max(it.ac_table) < MOST_TABLES);
        let is_streamable = self.fixed_tables.is_none() || !self.is_progressive();
        decline_if(!(self.scans.iter().all(is_usual) && has_few_tables && is_streamable), Reason::JpegCoding)
    }

    /// Encodes `image` into `sink`, and returns the number of strips. With optimal tables, only the sink can fail once it
    /// has been called.
    pub fn run<'a>(
        &self,
        library: &Libjpeg,
        image: &mut dyn Rows,
        sink: &'a mut Sink<'a>,
        division: &Division,
    ) -> Result<usize> {
        let (frame, mcu_blocks, vectors) = (&self.frame, &self.frame.mcu_blocks(), Vectors::best());
        let passes: Vec<_> =
            self.scans.iter().map(|scan| Pass { frame, scan, mcu_blocks, vectors }).collect();
        let mut wholes: Vec<_> = passes.iter().map(|_| Whole::new()).collect();
        let mut assembler = Assembler { writing: self, file: File::new(sink), begun: 0, division, vectors };
        markers::write_frame(&mut assembler.file.bytes, frame, self.is_progressive());

        let (all, height) = (frame.mcu_rows(), frame.mcu_size().1);
        let most = if self.fixed_tables.is_some() {
            image.most().min(STREAMED_PIXELS / frame.width)
        } else {
            image.most()
        };
        let (most, mut count) = ((most / height).max(1), 0);
        for round in runs(0..all, most) {
            let strips = division.strips(round.clone());
            count += strips.len();
            image.lend(round.start * height..frame.height.min(round.end * height), &mut |get| {
                for parts in division.map(&strips, |strip| self.tokenize(library, &passes, strip, get)) {
                    for ((pass, whole), (part, counts)) in passes.iter().zip(&mut wholes).zip(parts?) {
                        pass.join(whole, part, &counts);
                    }
                }
                Ok(())
            })?;
            if let Some(tables) = &self.fixed_tables {
                assembler.code(&mut wholes, std::slice::from_ref(tables))?;
            }
        }
        if self.fixed_tables.is_none() {
            passes.iter().zip(&mut wholes).for_each(|(pass, whole)| pass.end(whole));
            let tables = optimal_tables(library, &wholes, &self.scans)?;
            assembler.code(&mut wholes, &tables)?;
        }
        assembler.file.end_scan();
        assembler.file.bytes.extend([0xff, markers::END_OF_IMAGE]);
        assembler.file.flush().map(|()| count)
    }

    /// A strip's part of each scan. Nothing in libjpeg's arithmetic looks beyond a row of MCUs, so the blocks are those
    /// that it would make of the whole image.
    fn tokenize(
        &self,
        library: &Libjpeg,
        passes: &[Pass<'_>],
        strip: &Range<usize>,
        get: &Transfer<'_>,
    ) -> Result<Vec<(Part, Box<Counts>)>> {
        let (frame, height) = (&self.frame, self.frame.mcu_size().1);
        let mut compressor =
            Compressor::for_blocks(library, &frame.below(strip.start), self.input, self.dct)?;
        let mut buffer = scans::buffer_for(frame.mcus_across() * frame.mcu_blocks().len());
        let mut parts: Vec<_> = passes.iter().map(|_| Part::default()).collect();
        for mcu_row in strip.clone() {
            let blocks =
                compressor.blocks_of(mcu_row * height..frame.height.min((mcu_row + 1) * height), get)?;
            passes
                .iter()
                .zip(&mut parts)
                .try_for_each(|(pass, part)| pass.add_row(part, mcu_row, blocks, &mut buffer))?;
        }
        let with_counts = |part: Part| {
            let counts = Counts::of_pieces(&part.pieces);
            (part, counts)
        };
        Ok(parts.into_iter().map(with_counts).collect())
    }
}

fn optimal_tables(library: &Libjpeg, wholes: &[Whole], scans: &[Scan]) -> Result<Vec<Tables>> {
    let mut compressor = Compressor::new(library)?;
    let tables_of = |(whole, scan): (&Whole, &Scan)| {
        let mut tables = Tables::default();
        for number in 0..MOST_TABLES {
            let counts = [whole.counts.of_dc(number), whole.counts.of_ac(number, scan.refines)];
            for (table, counts) in [&mut tables.dc[number], &mut tables.ac[number]].into_iter().zip(counts) {
                if counts != [0; 256] {
                    *table = compressor.optimal_table(&counts)?;
                }
            }
        }
        Ok(tables)
    };
    wholes.iter().zip(scans).map(tables_of).collect()
}

/// Codes tokens, and puts them into the file with each scan's headers.
struct Assembler<'a, 'b> {
    writing: &'a Writing,
    file: File<'b>,
    /// The number of scans whose headers have been written.
    begun: usize,
    division: &'a Division,
    vectors: Vectors,
}

impl Assembler<'_, '_> {
    /// Takes the tokens that each scan has so far, and adds them to the file. They are freed as they are coded.
    fn code(&mut self, wholes: &mut [Whole], tables: &[Tables]) -> Result<()> {
        let codes: Vec<_> = tables
            .iter()
            .zip(&self.writing.scans)
            .map(|(tables, scan)| Codes::new(tables, scan.refines))
            .collect();
        wholes.iter().zip(&codes).try_for_each(|(whole, codes)| whole.counts.check(codes))?;
        let mut pieces = (wholes.iter_mut().enumerate())
            .flat_map(|(scan, whole)| whole.pieces.drain(..).map(move |tokens| (scan, tokens)))
            .peekable();
        while pieces.peek().is_some() {
            let (mut batch, mut tokens) = (Vec::<Piece>::new(), 0);
            while let Some(piece) = pieces.next_if(|_| tokens < BATCH_TOKENS) {
                tokens += piece.1.len();
                batch.push(piece);
            }
            let division =
                Division { threads: self.division.threads.min(1 + tokens / THREAD_TOKENS), ..*self.division };
            let vectors = self.vectors;
            let coded = division.map(&batch, |(scan, tokens)| {
                vectors.run(
                    #[inline(always)]
                    || codes[*scan].code(tokens),
                )
            });
            for ((scan, _), coded) in batch.into_iter().zip(coded) {
                if scan == self.begun {
                    self.begin_scan(&tables[scan]);
                }
                self.file.append(&coded)?;
            }
        }
        Ok(())
    }

    fn begin_scan(&mut self, tables: &Tables) {
        let (frame, scan) = (&self.writing.frame, &self.writing.scans[self.begun]);
        self.file.end_scan();
        markers::write_tables(&mut self.file.bytes, frame, scan, tables);
        markers::write_scan(&mut self.file.bytes, frame, scan);
        self.begun += 1;
    }
}
