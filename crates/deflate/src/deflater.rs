//! One stream: its input until that is compressed, and the course of a round.

use crate::bits::Tail;
use crate::blocks::{FULL, OpenBlock};
use crate::coding::Coded;
use crate::division::Division;
use crate::parse::{MARGIN, Text};
use crate::settings::Settings;
use crate::stages::in_two_stages;
use crate::strips::Strips;
use crate::window::{HALF, Window};
use base::lock;
use std::sync::Mutex;

/// So much of the past is kept. Matches need half of it, but a block that is stored can start anywhere in zlib's window.
const HISTORY: usize = 2 * HALF;

/// Makes the stream that zlib would make of the same pieces.
pub struct Deflater {
    settings: Settings,
    division: Division,
    /// The history, and then what has not been parsed.
    input: Vec<u8>,
    /// The position of the input's first byte.
    origin: u64,
    /// The indices in the input up to which it has been parsed, and from which it is fresh.
    parsed: usize,
    fresh: usize,
    window: Window,
    strips: Strips,
    open: OpenBlock,
    coded: Vec<Mutex<Coded>>,
    tail: Tail,
    adler: u32,
    has_header: bool,
    is_finished: bool,
}

impl Deflater {
    /// It uses up to `threads` threads, the caller's among them, and never more than 11.
    pub fn new(settings: Settings, threads: usize) -> Self {
        Self::divided(settings, Division::among(settings, threads))
    }

    /// With tiny strips and rounds, so that 100 KB have several of each even on one thread. This is for checks and tests.
    pub fn finely_cut(settings: Settings, threads: usize) -> Self {
        Self::divided(settings, Division::finely_among(settings, threads))
    }

    fn divided(settings: Settings, division: Division) -> Self {
        Self {
            settings,
            division,
            input: vec![0; HALF],
            origin: 0,
            parsed: HALF,
            fresh: HALF,
            window: Window::new(settings.strategy()),
            strips: Strips::new(settings, division),
            open: OpenBlock::new(),
            coded: Vec::new(),
            tail: Tail::default(),
            adler: 1,
            has_header: false,
            is_finished: false,
        }
    }

    /// Stands for one call of `deflate` with this input and no flush. It only copies.
    pub fn push(&mut self, piece: &[u8]) {
        let needed = self.input.len() + piece.len() + MARGIN;
        if needed > self.input.capacity() {
            // Doubling would overshoot a round by far.
            let round = HISTORY + self.division.round + 2 * MARGIN + piece.len();
            let room = if needed <= round { round.min(4 * needed) } else { needed + self.input.len() / 4 };
            self.input.reserve_exact(room - self.input.len());
        }
        self.input.extend_from_slice(piece);
        self.window.end_piece(self.origin + self.input.len() as u64);
    }

    /// The bytes that have been pushed since the last [`compress`](Self::compress). The caller may rewrite them.
    pub fn fresh(&mut self) -> &mut [u8] {
        &mut self.input[self.fresh..]
    }

    /// About how many bytes make a round.
    pub fn round_bytes(&self) -> usize {
        self.division.round
    }

    /// Whether enough has been pushed for a round. Input that is pushed beyond that is held in full.
    pub fn is_due(&self) -> bool {
        self.input.len() - self.parsed >= self.division.round + MARGIN
    }

    /// Compresses what it can, and appends the bytes of the stream that are settled. No thread outlives the call.
    pub fn compress(&mut self, out: &mut Vec<u8>) {
        if self.is_finished {
            return;
        }
        if self.input.len() - self.parsed > 2 * MARGIN {
            self.rounds(self.input.len(), out);
            let spent = self.parsed.saturating_sub(HISTORY);
            self.input.drain(..spent);
            (self.origin, self.parsed) = (self.origin + spent as u64, self.parsed - spent);
            self.window.forget_before(self.origin);
        }
        self.fresh = self.input.len();
    }

    /// Stands for `deflate` with `Z_FINISH` and no more input. It appends the rest of the stream, and later calls append
    /// nothing.
    pub fn finish(&mut self, out: &mut Vec<u8>) {
        if std::mem::replace(&mut self.is_finished, true) {
            return;
        }
        let end = self.input.len();
        self.window.end_stream(self.origin + end as u64);
        self.input.resize(end + MARGIN, 0);
        self.rounds(end, out);
        self.tail.align(out);
        out.extend(self.adler.to_be_bytes());
        self.fresh = self.input.len();
    }

    /// Compresses all but the margin of the input, in rounds of equal size. The caller's bytes end at `end`.
    fn rounds(&mut self, end: usize, out: &mut Vec<u8>) {
        if !std::mem::replace(&mut self.has_header, true) {
            out.extend(self.settings.header());
        }
        let stop = self.input.len() - MARGIN;
        let rounds = (stop - self.parsed).div_ceil(self.division.round + self.division.round / 8).max(1);
        for left in (1..=rounds).rev() {
            self.round((stop - self.parsed) / left, end, self.is_finished && left == 1, out);
        }
    }

    fn round(&mut self, length: usize, end: usize, is_last: bool, out: &mut Vec<u8>) {
        let skipped = self.parsed.saturating_sub(HISTORY);
        let (bytes, origin) = (&self.input[skipped..], self.origin + skipped as u64);
        let text = Text { bytes, origin, end: end - skipped, window: &self.window };
        let start = self.parsed - skipped;
        let guesses = self.strips.begin(text, start..start + length);
        self.coded.resize_with((length + MARGIN) / FULL + 2, Mutex::default);
        let adler = Mutex::new(&mut self.adler);
        let ((blocks, open_start), spans, outcome) = in_two_stages(
            self.division.threads(guesses.places.len()),
            guesses.count(),
            |strip| guesses.guess(strip),
            || {
                let (spans, outcome) = guesses.join();
                let cut = self.open.cut(self.settings, &text, &spans, is_last);
                let items = cut.0.len() + 1;
                ((cut, spans, outcome), items)
            },
            |((blocks, _), _, outcome), item| match blocks.get(item) {
                Some(block) => lock(&self.coded[item]).code(block),
                None => {
                    let mut adler = lock(&adler);
                    **adler = zlib_rs::adler32::adler32(**adler, &bytes[start..outcome.end]);
                }
            },
        );
        for (block, coded) in blocks.iter().zip(&self.coded) {
            lock(coded).append(block, &mut self.tail, out);
        }
        self.coded.truncate(blocks.len() + 1);
        if !is_last {
            self.open.keep(&text, &spans, open_start);
        }
        self.strips.end(outcome);
        self.parsed = skipped + outcome.end;
    }
}
