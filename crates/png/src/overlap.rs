//! Letting the caller make further rows while other threads encode the earlier ones.

use crate::Encoder;
use base::error::{Reason, Result};
use process::helper::Helper;

/// With fewer threads, the one that the caller keeps would be missed.
const LEAST_THREADS: usize = 4;

/// The bytes of the rows that are handed over at a time.
const BATCH_BYTES: usize = 768 << 10;

#[derive(Default)]
struct Batch {
    bytes: Vec<u8>,
    lengths: Vec<usize>,
}

/// It travels to the helper and back.
struct Job {
    encoder: Encoder,
    batch: Batch,
    stream: Vec<u8>,
}

impl Job {
    fn run(&mut self) {
        let mut rest = &self.batch.bytes[..];
        for length in self.batch.lengths.drain(..) {
            self.encoder.push(rest.split_off(..length).expect("the batch has its rows"), &mut self.stream);
        }
        self.batch.bytes.clear();
    }
}

/// An [`Encoder`] that works on a thread of its own, if there are threads to spare.
pub struct Overlapped {
    /// It is here unless the helper has it.
    job: Option<Job>,
    helper: Option<Helper<Job>>,
    waiting: Batch,
    batch_bytes: usize,
}

impl Overlapped {
    /// `encoder` makes one for so many threads. If `is_finely_cut`, even a tiny image has several batches.
    pub fn new(threads: usize, is_finely_cut: bool, encoder: impl FnOnce(usize) -> Encoder) -> Self {
        let helper = (threads >= LEAST_THREADS).then(|| Helper::start(Job::run)).flatten();
        let job = Job {
            encoder: encoder(threads - helper.iter().count()),
            batch: Batch::default(),
            stream: Vec::new(),
        };
        Self {
            job: Some(job),
            helper,
            waiting: Batch::default(),
            batch_bytes: if is_finely_cut { 3000 } else { BATCH_BYTES },
        }
    }

    /// Waits for the helper, takes what it has made, and makes the waiting rows the job's.
    fn next_job(&mut self, stream: &mut Vec<u8>) -> Result<Job> {
        let mut job =
            self.job.take().or_else(|| self.helper.as_ref()?.take()).ok_or(Reason::PngThreadLost)?;
        stream.append(&mut job.stream);
        std::mem::swap(&mut job.batch, &mut self.waiting);
        Ok(job)
    }

    /// As [`Encoder::push`], but the stream may lag further behind.
    pub fn push(&mut self, row: &[u8], stream: &mut Vec<u8>) -> Result<()> {
        if let (Some(job), None) = (&mut self.job, &self.helper) {
            job.encoder.push(row, stream);
            return Ok(());
        }
        self.waiting.bytes.extend_from_slice(row);
        self.waiting.lengths.push(row.len());
        if self.waiting.bytes.len() >= self.batch_bytes {
            let job = self.next_job(stream)?;
            self.helper.as_ref().ok_or(Reason::PngThreadLost)?.give(job);
        }
        Ok(())
    }

    /// Appends the rest of the stream, and returns the number of rounds in all.
    pub fn finish(&mut self, stream: &mut Vec<u8>) -> Result<usize> {
        let mut job = self.next_job(stream)?;
        job.run();
        stream.append(&mut job.stream);
        job.encoder.finish(stream);
        Ok(job.encoder.rounds)
    }
}
