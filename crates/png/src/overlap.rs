//! Letting the caller make a round's rows while other threads encode those of the round before.

use crate::Encoder;
use base::error::{Reason, Result};
use process::helper::Helper;

/// With fewer threads, the one that the caller keeps would be missed.
const LEAST_THREADS: usize = 4;

/// It travels to the helper and back.
struct Job {
    encoder: Encoder,
    stream: Vec<u8>,
}

/// An [`Encoder`] that works on a thread of its own, if there are threads to spare.
pub struct Overlapped {
    /// It is here unless the helper has it.
    job: Option<Job>,
    helper: Option<Helper<Job>>,
    /// The rows that have come since the helper was given the job, and the length of each.
    waiting: Vec<u8>,
    lengths: Vec<usize>,
    round_bytes: usize,
}

impl Overlapped {
    /// `encoder` makes one for so many threads.
    pub fn new(threads: usize, encoder: impl FnOnce(usize) -> Encoder) -> Self {
        let work = |job: &mut Job| job.encoder.compress(&mut job.stream);
        let helper = (threads >= LEAST_THREADS).then(|| Helper::start(work)).flatten();
        let encoder = encoder(threads - helper.iter().count());
        // Buffers that grew by steps would leave their smaller selves behind in the heap.
        let round_bytes = encoder.deflater.round_bytes();
        let job = Some(Job { encoder, stream: Vec::with_capacity(helper.iter().count() * 2 * round_bytes) });
        Self { job, helper, waiting: Vec::new(), lengths: Vec::new(), round_bytes }
    }

    /// Waits for the helper, takes what it has made, and gives the encoder the waiting rows.
    fn next_job(&mut self, stream: &mut Vec<u8>) -> Result<Job> {
        let mut job =
            self.job.take().or_else(|| self.helper.as_ref()?.take()).ok_or(Reason::PngThreadLost)?;
        stream.reserve_exact(job.stream.capacity());
        stream.append(&mut job.stream);
        let mut rest = &self.waiting[..];
        for length in self.lengths.drain(..) {
            job.encoder.deflater.push(rest.split_off(..length).expect("each row has been kept"));
        }
        self.waiting.clear();
        Ok(job)
    }

    /// As [`Encoder::push`], but the stream may lag a round further behind.
    pub fn push(&mut self, row: &[u8], stream: &mut Vec<u8>) -> Result<()> {
        if let (Some(job), None) = (&mut self.job, &self.helper) {
            job.encoder.push(row, stream);
            return Ok(());
        }
        self.waiting.reserve(self.round_bytes.saturating_sub(self.waiting.len()) + row.len());
        self.waiting.extend_from_slice(row);
        self.lengths.push(row.len());
        if self.waiting.len() >= self.round_bytes {
            let job = self.next_job(stream)?;
            self.helper.as_ref().ok_or(Reason::PngThreadLost)?.give(job);
        }
        Ok(())
    }

    /// Appends the rest of the stream, and returns the number of rounds in all.
    pub fn finish(&mut self, stream: &mut Vec<u8>) -> Result<usize> {
        let mut encoder = self.next_job(stream)?.encoder;
        encoder.finish(stream);
        Ok(encoder.rounds)
    }
}
