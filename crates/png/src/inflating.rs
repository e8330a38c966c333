//! Inflating a file's data a block at a time. With a second thread, the next block is made while this one is used.

use crate::chunks::{Data, Source};
use base::error::{Reason, Result, decline_if};
use process::helper::Helper;
use zlib_rs::{Inflate, InflateFlush, Status};

/// What inflates one block. It travels to the second thread and back.
struct Job {
    inflate: Inflate,
    input: Vec<u8>,
    block: Vec<u8>,
    /// The length that a block may have.
    most: usize,
    status: Option<Status>,
}

impl Job {
    fn run(&mut self) {
        let (taken, made) = (self.inflate.total_in(), self.inflate.total_out());
        self.block.resize(self.most, 0);
        self.status = self.inflate.decompress(&self.input, &mut self.block, InflateFlush::NoFlush).ok();
        self.input.drain(..(self.inflate.total_in() - taken) as usize);
        self.block.truncate((self.inflate.total_out() - made) as usize);
    }
}

pub(crate) struct Inflating {
    data: Data,
    /// It is here unless the helper has it.
    job: Option<Job>,
    helper: Option<Helper<Job>>,
    block: Vec<u8>,
    used: usize,
    pub blocks: usize,
}

impl Inflating {
    /// The stream should give `length` bytes.
    pub fn new(source: &mut Source<'_>, length: usize, block_bytes: usize, threads: usize) -> Result<Self> {
        let (mut data, mut input, most) =
            (Data::default(), Vec::new(), block_bytes.min(length.saturating_add(1)));
        data.top_up(source, &mut input, most)?;
        // Whether zlib notices a match from beyond a small window depends on how much it is asked for at a time.
        let window = input.first().map_or(0, |first| 256usize << (first >> 4));
        decline_if(window < length.min(32 << 10), Reason::PngSmallWindow)?;
        let job =
            Job { inflate: Inflate::new(true, 15), input, block: Vec::new(), most, status: Some(Status::Ok) };
        let helper = (threads > 1 && length > most).then(|| Helper::start(Job::run)).flatten();
        Ok(Self { data, job: Some(job), helper, block: Vec::new(), used: 0, blocks: 0 })
    }

    /// Fills `bytes` with the stream's next.
    pub fn read(&mut self, source: &mut Source<'_>, mut bytes: &mut [u8]) -> Result<()> {
        while !bytes.is_empty() {
            if self.used == self.block.len() {
                decline_if(!self.next_block(source)?, Reason::PngDamaged)?;
            }
            let count = bytes.len().min(self.block.len() - self.used);
            bytes[..count].copy_from_slice(&self.block[self.used..][..count]);
            (bytes, self.used) = (&mut bytes[count..], self.used + count);
        }
        Ok(())
    }

    /// Fails unless both the stream and the file's data end here.
    pub fn finish(&mut self, source: &mut Source<'_>) -> Result<()> {
        while self.used == self.block.len() && self.next_block(source)? {}
        let mut rest =
            self.job.take().filter(|_| self.used == self.block.len()).ok_or(Reason::PngDamaged)?.input;
        self.data.top_up(source, &mut rest, 1)?;
        decline_if(!rest.is_empty(), Reason::PngDamaged)
    }

    /// Says whether there was another block. It may be empty.
    fn next_block(&mut self, source: &mut Source<'_>) -> Result<bool> {
        let mut job = match self.job.take() {
            None => self.helper.as_ref().and_then(Helper::take).ok_or(Reason::PngThreadLost)?,
            Some(job) if job.status == Some(Status::StreamEnd) => {
                self.job = Some(job);
                return Ok(false);
            }
            Some(mut job) => {
                job.run();
                job
            }
        };
        // `BufError` says that the data has run out.
        decline_if(!matches!(job.status, Some(Status::Ok | Status::StreamEnd)), Reason::PngDamaged)?;
        if job.status == Some(Status::Ok) {
            // libpng reads on as soon as zlib has taken all its input, and would fail before giving this block's last rows.
            self.data.top_up(source, &mut job.input, job.most)?;
            decline_if(job.input.is_empty(), Reason::PngDamaged)?;
        }
        std::mem::swap(&mut job.block, &mut self.block);
        (self.used, self.blocks) = (0, self.blocks + 1);
        match &self.helper {
            Some(helper) if job.status == Some(Status::Ok) => helper.give(job),
            _ => self.job = Some(job),
        }
        Ok(true)
    }
}
