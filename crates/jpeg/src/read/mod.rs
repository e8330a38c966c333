//! Decoding a file that has one sequential scan.
//!
//! The file passes through a `Window`, so memory does not grow with its size. With several threads, `Landmarks` are
//! found in each windowful, and strips are decoded from those. A lone thread needs none. Whatever libjpeg would warn of
//! is an error here, so that the caller can leave the file to libjpeg.

#![forbid(unsafe_code)]

mod entropy;
mod landmarks;
mod lookup;
mod window;

use crate::division::{Division, Rows, Transfer};
use crate::frame::{Colours, Frame};
use crate::huffman::Tables;
use crate::libjpeg::{Decompressor, Libjpeg};
use crate::markers;
use base::error::{Reason, Result};
use entropy::{Entropy, Place};
use landmarks::Landmarks;
use process::threads::runs;
use std::ops::Range;
pub use window::Source;
use window::Window;

/// A file whose headers have been read, and what is to be made of it.
#[derive(Clone, Debug)]
pub struct Reading {
    pub frame: Frame,
    pub(crate) tables: Tables,
    /// The MCUs between restart markers, or 0 if there are none.
    pub restart_interval: usize,
    pub output: Output,
}

/// The settings by which libjpeg makes pixels.
#[derive(Clone, Copy, Debug)]
pub struct Output {
    pub colours: Colours,
    /// The pixels along the side of a block. It is 8 at full size.
    pub eighths: usize,
    /// A `J_DCT_METHOD`.
    pub dct: i32,
    /// Whether subsampled components are interpolated, rather than repeated.
    pub interpolates: bool,
}

/// What all strips of one file share.
struct Job<'a> {
    reading: &'a Reading,
    library: &'a Libjpeg,
    entropy: Entropy,
    /// The rows of pixels that a row of MCUs gives.
    mcu_height: usize,
    /// This is 1 if the first and the last of those rows are interpolated from the MCUs above and below. Strips then meet
    /// one row into a row of MCUs, which both decode.
    reach: usize,
}

/// Part of the image on its way through a libjpeg object, which takes it for a file of its own.
struct Strip<'a> {
    job: &'a Job<'a>,
    decompressor: Decompressor<'a>,
    place: Place,
    next_row: usize,
    /// The row above this one lacks its neighbour's colours, and is dropped.
    first_row: usize,
}

impl Reading {
    /// The width and the height of the result.
    pub fn size(&self) -> (usize, usize) {
        let scaled = |side: usize| (side * self.output.eighths).div_ceil(8);
        (scaled(self.frame.width), scaled(self.frame.height))
    }

    /// Whether several threads would first have to walk the data, since it has no restart markers or only few.
    pub fn needs_a_walk(&self) -> bool {
        !(1..=2 * self.frame.mcus_across()).contains(&self.restart_interval)
    }

    /// Decodes the file into `image`, and returns the number of strips. After an error, some rows may have been written.
    pub fn run(
        &self,
        library: &Libjpeg,
        source: &mut dyn Source,
        image: &mut dyn Rows,
        division: &Division,
    ) -> Result<usize> {
        let blocks_down = self.frame.mcu_size().1 / 8;
        let job = Job {
            reading: self,
            library,
            entropy: Entropy::new(self),
            mcu_height: blocks_down * self.output.eighths,
            reach: usize::from(blocks_down > 1 && self.output.interpolates),
        };
        if division.ways > 1 {
            job.in_strips(source, image, division)
        } else {
            job.alone(source, image, division).map(|()| 1)
        }
    }
}

impl Job<'_> {
    fn alone(&self, source: &mut dyn Source, image: &mut dyn Rows, division: &Division) -> Result<()> {
        let (height, most) = (self.reading.size().1, image.most().max(1));
        // One call of libjpeg decodes at most one row of MCUs. The byte after it shows whether a marker follows.
        let enough = self.reading.frame.mcus_across() * self.entropy.most_mcu_bytes() + 2;
        let (mut window, mut strip) = (Window::new(), Strip::new(self, Place::default(), 0)?);
        for rows in runs(0..height, most) {
            image.lend(rows.clone(), &mut |put| {
                while strip.next_row < rows.end {
                    while !window.is_complete && window.end() < strip.place.bit / 8 + enough {
                        window.forget(strip.place.bit / 8);
                        window.fill(
                            source,
                            division.window_bytes.max(enough),
                            self.entropy.most_restarts(),
                        )?;
                    }
                    strip.advance(&window, rows.end, put)?;
                }
                Ok(())
            })?;
        }
        Ok(())
    }

    fn in_strips(&self, source: &mut dyn Source, image: &mut dyn Rows, division: &Division) -> Result<usize> {
        let (across, all) = (self.reading.frame.mcus_across(), self.reading.frame.mcu_rows());
        let (mut window, mut landmarks) =
            (Window::new(), Landmarks::new(&self.entropy, self.reading.needs_a_walk()));
        let (most, mut done, mut count) = ((image.most() / self.mcu_height).max(1), 0, 0);
        while !self.rows_of(&(done..all)).is_empty() {
            landmarks.forget(&mut window, done * across)?;
            window.fill(source, division.window_bytes, self.entropy.most_restarts())?;
            let known = landmarks.extend(&window, division)? / across;
            let ready = if known == all { all } else { known.saturating_sub(self.reach) };
            // A last row of MCUs that gives a single row of pixels may have gone with the strip above.
            while done < ready && !self.rows_of(&(done..all)).is_empty() {
                let round = done..ready.min(done + most);
                let strips = division.strips(round.clone());
                image.lend(self.rows_of(&round), &mut |put| {
                    division
                        .map(&strips, |strip| self.decode(&window, &landmarks, strip, put))
                        .into_iter()
                        .collect()
                })?;
                (done, count) = (round.end, count + strips.len());
            }
        }
        Ok(count)
    }

    /// The rows of pixels that belong to a strip with these rows of MCUs. The last strip may have none of its own.
    fn rows_of(&self, mcu_rows: &Range<usize>) -> Range<usize> {
        let cut =
            |row| if row == 0 { 0 } else { self.reading.size().1.min(row * self.mcu_height + self.reach) };
        cut(mcu_rows.start)..cut(mcu_rows.end)
    }

    fn decode(
        &self,
        window: &Window,
        landmarks: &Landmarks<'_>,
        mcu_rows: &Range<usize>,
        put: &Transfer<'_>,
    ) -> Result<()> {
        let (first, rows) = (mcu_rows.start * self.reading.frame.mcus_across(), self.rows_of(mcu_rows));
        let mut place = landmarks.before(window, first)?;
        if place.mcu < first {
            place = self
                .entropy
                .skip(window, place, |place| place.mcu == first)
                .map_err(|_| Reason::JpegDamaged)?;
        }
        let mut strip = Strip::new(self, place, rows.start)?;
        while strip.next_row < rows.end {
            strip.advance(window, rows.end, put)?;
        }
        Ok(())
    }
}

impl<'a> Strip<'a> {
    /// `place` begins a row of MCUs. libjpeg is told of all the image below it, so the bottom edge is where it belongs.
    fn new(job: &'a Job<'a>, place: Place, first_row: usize) -> Result<Self> {
        let mcu_row = place.mcu / job.reading.frame.mcus_across();
        let (mut frame, mut headers) =
            (job.reading.frame.below(mcu_row), vec![0xff, markers::START_OF_IMAGE]);
        // libjpeg decodes no bits, so the tables that it has by default will do.
        frame.components.iter_mut().for_each(|component| (component.dc_table, component.ac_table) = (0, 0));
        markers::write_frame(&mut headers, &frame, false);
        markers::write_scan(&mut headers, &frame, &frame.whole_scan());
        let decompressor = Decompressor::for_blocks(job.library, headers, &frame, &job.reading.output)?;
        Ok(Self { job, decompressor, place, next_row: mcu_row * job.mcu_height, first_row })
    }

    /// Makes a few more rows, but none from `end` on.
    fn advance(&mut self, window: &Window, end: usize, put: &Transfer<'_>) -> Result<()> {
        let mut decode = |blocks: &mut _| self.job.entropy.decode(window, &mut self.place, blocks);
        for bytes in self.decompressor.rows_from(&mut decode, end - self.next_row)? {
            if self.next_row >= self.first_row {
                put(self.next_row, bytes);
            }
            self.next_row += 1;
        }
        Ok(())
    }
}
