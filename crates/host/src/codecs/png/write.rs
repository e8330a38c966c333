//! Standing in for zlib while libpng writes the rows.
//!
//! The coder still turns pixels into rows. libpng still packs and interlaces them, and frames the result in chunks. Where it would
//! choose filters, it is told to use none, and we filter what it gives to `deflate`. With many cores, the coder's
//! making of rows is what limits the speed.

use super::hooks::{Arrival, Coder, Hook};
use super::sessions::{Sessions, aside, quietly};
use super::stream::{Way, Writing};
use super::{Part, WRITE, admission, remark, survey};
use crate::codecs::gate;
use crate::codecs::trial;
use crate::magick::{Host, Unidentified, abi};
use base::error::{Kind, Reason, Result, decline_if};
use deflate::Deflater;
use deflate::zlib::{OK, STREAM_END};
use executor::HostTime;
use png::{Colours, Encoder, Filtering, Header, Overlapped};
use std::ffi::c_int;

/// Arguments of `png_set_filter`. With the first, libpng goes by the type of the image.
const ANY_FILTER: c_int = 0;
const NO_FILTER: c_int = 0x08;
const ALL_FILTERS: c_int = 0xf8;

/// zlib's `Z_MEM_ERROR`, on which libpng raises an error.
const HAS_FAILED: c_int = -4;

struct Session {
    /// The address of libpng's object.
    object: usize,
    admission: Result<&'static Host>,
    coder: &'static Coder,
    has_monitor: bool,
    header: Option<Header>,
    filters: c_int,
    stage: Stage,
}

enum Stage {
    Before,
    /// libpng has its first row, and is about to start zlib.
    Starting,
    Writing(Box<Writing>, Part),
    Over,
}

thread_local!(static SESSIONS: Sessions<Session> = const { Sessions::new() });

fn with_session(object: usize, work: impl FnOnce(&mut Session)) {
    SESSIONS.with(|all| all.with(|it| it.object == object, work));
}

impl Session {
    fn size(&self) -> (usize, usize) {
        self.header.map_or((0, 0), |header| (header.width, header.height))
    }

    /// Whether libpng would try all five filters on each row.
    fn is_adaptive(&self, header: &Header) -> bool {
        let by_type = header.colours != Colours::Palette && header.depth >= 8;
        header.width > 1
            && header.height > 1
            && (self.filters == ALL_FILTERS || self.filters == ANY_FILTER && by_type)
    }

    fn start(&self, stream: usize, arguments: [c_int; 5]) -> Result<Writing> {
        let host = self.admission.clone()?;
        let header = self.header.ok_or(Reason::PngHeader)?;
        admission::check_width(&header)?;
        let to_filter = self.is_adaptive(&header).then_some(header);
        // Only zlib knows what it has written by the row at which a monitor stops the coder. A trial is about the coder alone.
        let deflating = decline_if(self.has_monitor || trial::is_on(), Reason::PngMonitored)
            .and_then(|()| admission::deflating(self.coder, host, &header, arguments));
        let host_time = deflating.as_ref().map_or(HostTime::Unknown, |admitted| admitted.2);
        let way = match (deflating, to_filter) {
            (Ok((settings, threads, _)), _) => {
                let new = if gate::is_finely_cut() { Deflater::finely_cut } else { Deflater::new };
                let encoder =
                    |threads| Encoder::new(new(settings, threads), arguments[2] as u8, to_filter, threads);
                let encoder = Box::new(Overlapped::new(threads, encoder));
                Way::Ours { encoder, output: Vec::new(), sent: 0 }
            }
            (Err(error), Some(header)) => {
                remark(format_args!("{WRITE} leaves deflating to the host: {error}"));
                Way::Zlibs { filtering: Filtering::new(header), row: Vec::new() }
            }
            (Err(error), None) => return Err(error),
        };
        if to_filter.is_some() {
            // SAFETY: the object is libpng's. It has filtered its first row, and has chosen zlib's strategy.
            unsafe { self.coder.call(Hook::SetFilter, &[self.object, 0, NO_FILTER as usize]) };
        }
        Ok(Writing::new(stream, way, host_time))
    }

    fn end(&mut self, outcome: Result<()>) {
        if let Stage::Writing(writing, part) = std::mem::replace(&mut self.stage, Stage::Over) {
            part.end(self.size(), outcome.map(|()| (writing.rounds, writing.host_time)));
        }
    }
}

// Each hook has the preconditions of the function that it replaces.

pub(super) unsafe fn create(call: Arrival) -> usize {
    survey::close();
    // SAFETY: the call is passed on. Its second argument is what the coder's error handler gets.
    unsafe {
        let (object, image) = (call.forward(), Unidentified::new(call.coder.core, call.arguments[1]));
        SESSIONS.with(|all| all.end(|it| it.object == object, |_| ()));
        if object != 0 && !trial::is_the_hosts() {
            let image = quietly(|| {
                admission::writing(call.coder, image)
                    .map(|image| (image.host, image.get(abi::PROGRESS_MONITOR) != 0))
            });
            let (has_monitor, admission) = (matches!(image, Ok((_, true))), image.map(|it| it.0));
            let (coder, header, filters, stage) = (call.coder, None, ANY_FILTER, Stage::Before);
            SESSIONS.with(|all| {
                all.add(Session { object, admission, coder, has_monitor, header, filters, stage })
            });
        }
        object
    }
}

pub(super) unsafe fn set_header(call: Arrival) -> usize {
    let [_, _, width, height, depth, colour_type, interlace, ..] = call.arguments.map(|it| it as u32);
    with_session(call.arguments[0], |it| {
        it.header = Header::new((width, height), depth, colour_type, interlace)
    });
    // SAFETY: the call is passed on.
    unsafe { call.forward() }
}

pub(super) unsafe fn set_filter(call: Arrival) -> usize {
    with_session(call.arguments[0], |it| it.filters = call.arguments[2] as c_int);
    // SAFETY: the call is passed on.
    unsafe { call.forward() }
}

/// Profiles and texts are deflated too. The rows' stream is the one that is started during the first row.
pub(super) unsafe fn row(call: Arrival) -> usize {
    let is_at = |it: &Session| it.object == call.arguments[0] && matches!(it.stage, Stage::Before);
    let is_first = SESSIONS.with(|all| all.with(is_at, |it| it.stage = Stage::Starting)).is_some();
    // SAFETY: the call is passed on.
    unsafe { call.forward() };
    if is_first {
        SESSIONS.with(|all| all.with(|it| matches!(it.stage, Stage::Starting), |it| it.stage = Stage::Over));
    }
    0
}

pub(super) unsafe fn start_deflating(call: Arrival) -> usize {
    // SAFETY: the call is passed on.
    let status = unsafe { call.forward() };
    let start = |session: &mut Session| {
        let arguments = std::array::from_fn(|i| call.arguments[1 + i] as c_int);
        let part = Part::begin(WRITE);
        session.stage = match quietly(|| session.start(call.arguments[0], arguments)) {
            Ok(writing) => Stage::Writing(Box::new(writing), part),
            Err(error) => {
                part.end(session.size(), Err(error));
                Stage::Over
            }
        };
    };
    SESSIONS.with(|all| all.with(|it| status as c_int == OK && matches!(it.stage, Stage::Starting), start));
    status
}

pub(super) unsafe fn deflate(call: Arrival) -> usize {
    let is_it =
        |it: &Session| matches!(&it.stage, Stage::Writing(writing, _) if writing.stream == call.arguments[0]);
    let work = |session: &mut Session| {
        let Stage::Writing(writing, _) = &mut session.stage else { return HAS_FAILED };
        // SAFETY: the call is for that stream.
        let status = quietly(|| unsafe { writing.deflate(&call) });
        let outcome = match &status {
            Ok(STREAM_END) => Ok(()),
            Ok(status) => return *status,
            Err(error) => Err(error.clone().with_kind(Kind::Unfinished)),
        };
        aside(|| session.end(outcome));
        status.unwrap_or(HAS_FAILED)
    };
    // SAFETY: the call is passed on.
    SESSIONS
        .with(|all| all.with(is_it, work))
        .map_or_else(|| unsafe { call.forward() }, |status| status as usize)
}

/// The chunks' sums are worked out on the coder's thread, and zlib has no vector instructions for them.
pub(super) unsafe fn checksum(call: Arrival) -> usize {
    let [sum, start, count, ..] = call.arguments;
    // SAFETY: there are this many bytes, or the call is passed on.
    unsafe {
        match start != 0 && SESSIONS.with(|all| all.has(|it| matches!(it.stage, Stage::Writing(..)))) {
            true => {
                png::chunks::crc32(sum as u32, std::slice::from_raw_parts(start as _, count as u32 as usize))
                    as usize
            }
            false => call.forward(),
        }
    }
}

pub(super) unsafe fn destroy(call: Arrival) -> usize {
    // SAFETY: the first argument points to the object's address, and the call is passed on.
    unsafe {
        let object = (call.arguments[0] as *const usize).as_ref().copied();
        SESSIONS.with(|all| {
            all.end(|it| Some(it.object) == object, |it| it.end(Err(Reason::PngCutShort.into())))
        });
        call.forward()
    }
}
