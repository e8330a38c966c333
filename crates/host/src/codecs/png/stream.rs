//! Answering libpng's calls of `deflate` for an image's rows.

use super::hooks::Arrival;
use base::error::Result;
use deflate::zlib::{FINISH, OK, STREAM_END, Stream};
use executor::HostTime;
use png::{Filtering, Overlapped};
use std::ffi::c_int;

pub(super) struct Writing {
    /// The address of zlib's stream.
    pub stream: usize,
    way: Way,
    /// Whether we have the row that libpng is offering. It offers a row until we say that all of it has been used.
    has_row: bool,
    pub rounds: usize,
    pub host_time: HostTime,
}

pub(super) enum Way {
    /// What libpng has yet to take is `output[sent..]`.
    Ours { encoder: Box<Overlapped>, output: Vec<u8>, sent: usize },
    /// The host's zlib gets each row once we have filtered it.
    Zlibs { filtering: Filtering, row: Vec<u8> },
}

impl Writing {
    pub fn new(stream: usize, way: Way, host_time: HostTime) -> Self {
        Self { stream, way, has_row: false, rounds: 1, host_time }
    }

    /// Does what `deflate` does.
    ///
    /// # Safety
    /// The call is libpng's, for our stream.
    pub unsafe fn deflate(&mut self, call: &Arrival) -> Result<c_int> {
        let (stream, is_last) = (self.stream as *mut Stream, call.arguments[1] as c_int == FINISH);
        // SAFETY: the stream has this much input, and this much room for output. It is not borrowed while zlib has it.
        unsafe {
            let (start, count) = ((*stream).next_in, (*stream).avail_in as usize);
            let is_new = !std::mem::replace(&mut self.has_row, true);
            let input = (is_new && count > 0).then(|| std::slice::from_raw_parts(start, count));
            match &mut self.way {
                Way::Ours { encoder, output, sent } => {
                    input.map_or(Ok(()), |row| encoder.push(row, output))?;
                    if is_new && is_last {
                        self.rounds = encoder.finish(output)?;
                    }
                    let stream = &mut *stream;
                    let taken = (output.len() - *sent).min(stream.avail_out as usize);
                    stream.next_out.copy_from_nonoverlapping(output[*sent..].as_ptr(), taken);
                    stream.next_out = stream.next_out.add(taken);
                    (stream.avail_out, *sent) = (stream.avail_out - taken as u32, *sent + taken);
                    if *sent < output.len() {
                        return Ok(OK);
                    }
                    output.clear();
                    (*sent, self.has_row, stream.avail_in) = (0, false, 0);
                    Ok(if is_last { STREAM_END } else { OK })
                }
                Way::Zlibs { filtering, row } => {
                    if let Some(input) = input {
                        input.clone_into(row);
                        filtering.run(row, 1);
                    }
                    (*stream).next_in = row[row.len() - count..].as_ptr();
                    let status = call.forward() as c_int;
                    self.has_row = (*stream).avail_in > 0;
                    Ok(status)
                }
            }
        }
    }
}
