//! Answering the coder's calls of `png_read_row` from a decoder of our own.
//!
//! libpng stays where it was, at the start of the file's data. So we can *hand back* at any row: the file is moved back there,
//! and libpng is asked for all the rows that we have given. It then meets the damage itself, and says what it always says.

use super::admission::{self, Admitted};
use super::hooks::{Arrival, Hook};
use super::palette::Palette;
use super::sessions::{Sessions, aside, quietly};
use super::{Part, READ};
use crate::codecs::trial;
use crate::magick::{Blob, Unidentified, abi};
use base::error::{Reason, Result, decline_if};
use png::Decoder;

/// The length and the name of a chunk, which libpng has read of the first `IDAT`.
const CHUNK_START: i64 = 8;

struct Session {
    /// The addresses of libpng's object, and of the image.
    object: usize,
    image: usize,
    stage: Stage,
}

enum Stage {
    /// No row has been asked for yet.
    Before(Result<Admitted>),
    Reading(Box<Reading>, Part),
    /// We have given every row, so libpng is to pass over the data. This holds until it has begun to.
    Skipping,
    Over,
}

struct Reading {
    call: Admitted,
    decoder: Decoder,
    /// Where libpng believes the file to stand.
    position: i64,
    turns: usize,
    /// The latest row, in the coder's buffer, and whether we have turned it into pixels.
    row: Option<(*const [u8], bool)>,
    palette: Option<Palette>,
}

thread_local!(static SESSIONS: Sessions<Session> = const { Sessions::new() });

fn with_stage<T>(object: usize, work: impl FnOnce(&mut Stage) -> T) -> Option<T> {
    SESSIONS.with(|all| all.with(|it| it.object == object, |it| work(&mut it.stage)))
}

fn refuse(object: usize, reason: Reason) {
    with_stage(object, |stage| {
        if let Stage::Before(admission @ Ok(_)) = stage {
            *admission = Err(reason.into());
        }
    });
}

impl Reading {
    fn start(call: Admitted) -> Result<Self> {
        let blob = &call.blob;
        decline_if(call.image.size() != (call.header.width, call.header.height), Reason::PngHeader)?;
        let position = blob.position().ok_or(Reason::PngNotSeekable)?;
        let decoder = quietly(|| {
            decline_if(!blob.move_to(position - CHUNK_START), Reason::PngNotSeekable)?;
            let is_finely_cut = super::is_finely_cut();
            Decoder::new(call.header, &mut |bytes| blob.read(bytes), call.threads, is_finely_cut)
        });
        let decoder = decoder.inspect_err(|_| _ = blob.move_to(position))?;
        Ok(Self { call, decoder, position, turns: 0, row: None, palette: None })
    }
}

impl Stage {
    /// Fills the coder's row. Otherwise it gives the number of rows that libpng has to catch up on.
    ///
    /// # Safety
    /// `row` has the length that `settle` has seen.
    unsafe fn give(&mut self, row: *mut u8) -> std::result::Result<(), usize> {
        match std::mem::replace(self, Self::Over) {
            Self::Before(admission) => {
                match (Part::begin(READ), quietly(|| admission.and_then(Reading::start))) {
                    (part, Ok(reading)) => *self = Self::Reading(Box::new(reading), part),
                    (part, Err(error)) => part.end((0, 0), Err(error)),
                }
            }
            other => *self = other,
        }
        let Self::Reading(reading, _) = self else { return Err(0) };
        let Reading { call: Admitted { blob, header, .. }, decoder, .. } = &mut **reading;
        // SAFETY: as the caller promises.
        let row = unsafe { std::slice::from_raw_parts_mut(row, header.unpacked_row_bytes()) };
        match quietly(|| decoder.next_row(&mut |bytes| blob.read(bytes), row)) {
            Ok(()) => (reading.turns, reading.row) = (reading.turns + 1, Some((&raw const *row, false))),
            Err(error) => return Err(self.end(Err(error))),
        }
        Ok(())
    }

    /// Moves the file back, and gives the number of rows that libpng has to catch up on.
    fn end(&mut self, outcome: Result<()>) -> usize {
        let Self::Reading(reading, part) = std::mem::replace(self, Self::Over) else { return 0 };
        let rows = if outcome.is_ok() { 0 } else { reading.turns };
        if outcome.is_ok() {
            *self = Self::Skipping;
        }
        aside(move || {
            // If even this fails, libpng finds nothing that it can use, and raises an error.
            reading.call.blob.move_to(reading.position);
            part.end(
                reading.call.image.size(),
                outcome.map(|()| (reading.decoder.blocks(), reading.call.host_time)),
            );
        });
        rows
    }
}

/// # Safety
/// The call's first argument is libpng's object, which has this many rows to give.
unsafe fn catch_up(call: &Arrival, rows: usize) {
    // SAFETY: as the caller promises. Without a buffer, libpng drops the row.
    (0..rows).for_each(|_| _ = unsafe { call.coder.call(Hook::ReadRow, &call.arguments[..1]) });
}

// Each hook has the preconditions of the function that it replaces.

pub(super) unsafe fn create(call: Arrival) -> usize {
    // SAFETY: the call is passed on. Its second argument is what the coder's error handler gets.
    unsafe {
        let (object, image) = (call.forward(), Unidentified::new(call.coder.core, call.arguments[1]));
        SESSIONS.with(|all| all.end(|it| it.object == object, |_| ()));
        // A ping, which reads no rows, looks like a program that takes them as a stream.
        if let Ok(blob) = quietly(|| Blob::new(call.coder.core, image.address))
            && object != 0
            && !blob.is_streamed()
            && !trial::is_the_hosts()
        {
            let stage = Stage::Before(quietly(|| admission::reading(call.coder, image, blob)));
            SESSIONS.with(|all| all.add(Session { object, image: image.address, stage }));
        }
        object
    }
}

pub(super) unsafe fn swap_bytes(call: Arrival) -> usize {
    refuse(call.arguments[0], Reason::PngTransformed);
    // SAFETY: the call is passed on.
    unsafe { call.forward() }
}

/// After this call, libpng knows the length of the rows that it will give.
pub(super) unsafe fn settle(call: Arrival) -> usize {
    type RowBytes = unsafe extern "C" fn(usize, usize) -> usize;
    let [object, info, ..] = call.arguments;
    // SAFETY: the call is passed on.
    unsafe { call.forward() };
    let ours = |stage: &mut Stage| match stage {
        Stage::Before(Ok(Admitted { header, .. })) => Some(header.unpacked_row_bytes()),
        _ => None,
    };
    if let Some(ours) = with_stage(object, ours).flatten() {
        let function = quietly(|| Ok(call.coder.libpng.symbol(c"png_get_rowbytes"))).ok().flatten();
        // SAFETY: that function takes these two.
        let theirs = function
            .map(|it| unsafe { std::mem::transmute::<process::loader::Symbol, RowBytes>(it)(object, info) });
        if theirs != Some(ours) {
            refuse(object, Reason::PngTransformed);
        }
    }
    0
}

pub(super) unsafe fn row(call: Arrival) -> usize {
    let [object, row, ..] = call.arguments;
    // SAFETY: the coder gives one buffer, and the call is passed on.
    unsafe {
        if let Err(rows) = with_stage(object, |stage| stage.give(row as *mut u8)).unwrap_or(Err(0)) {
            SESSIONS.with(|all| all.end(|it| it.object == object, |_| ()));
            catch_up(&call, rows);
            call.forward();
        }
    }
    0
}

pub(super) unsafe fn end(call: Arrival) -> usize {
    let end = |stage: &mut Stage| {
        let is_whole = matches!(stage, Stage::Reading(it, _) if it.turns == it.call.header.turns());
        stage.end(decline_if(!is_whole, Reason::PngCutShort))
    };
    // SAFETY: we have given that many rows, and the call is passed on.
    unsafe {
        catch_up(&call, with_stage(call.arguments[0], end).unwrap_or(0));
        call.forward()
    }
}

/// At the end of the image, libpng inflates until nothing more comes, and then only checks the sums of the remaining chunks.
pub(super) unsafe fn inflate(call: Arrival) -> usize {
    let skips = |it: &Session| matches!(it.stage, Stage::Skipping);
    match SESSIONS.with(|all| all.with(skips, |it| it.stage = Stage::Over)) {
        Some(()) => 0,
        // SAFETY: the call is passed on.
        None => unsafe { call.forward() },
    }
}

pub(super) unsafe fn destroy(call: Arrival) -> usize {
    // SAFETY: the first argument points to the object's address, and the call is passed on.
    unsafe {
        let object = (call.arguments[0] as *const usize).as_ref().copied();
        SESSIONS.with(|all| {
            all.end(|it| Some(it.object) == object, |it| _ = it.stage.end(Err(Reason::PngCutShort.into())))
        });
        call.forward()
    }
}

pub(super) fn is_at_work_on(image: usize) -> bool {
    SESSIONS.with(|all| all.has(|it| it.image == image))
}

fn with_reading(image: usize, work: impl FnOnce(&mut Reading)) {
    let work = |it: &mut Session| {
        if let Stage::Reading(reading, _) = &mut it.stage {
            work(reading);
        }
    };
    SESSIONS.with(|all| all.with(|it| it.image == image, work));
}

/// The coder fetches a row of pixels to fill, and 7 fetches and stores it twice. If that is from a palette, we fill it. The image then has no
/// width until the coder stores the row, so that its own loop over the pixels is empty.
pub(super) unsafe fn fetch(call: Arrival) -> usize {
    let [image, _, _, width, ..] = call.arguments;
    // SAFETY: the call is passed on.
    let pixels = unsafe { call.forward() };
    with_reading(image, |reading| {
        let Reading { call: Admitted { image, header, .. }, palette, row, .. } = reading;
        let is_ours = pixels != 0 && width == header.width && header.is_indexed();
        let Some((indices, is_filled)) = row.as_mut().filter(|_| is_ours) else { return };
        let fill = || {
            let palette = match palette {
                Some(palette) => palette,
                None => palette.insert(Palette::of(image)?),
            };
            // SAFETY: the coder has just fetched the row, and its buffer still has the indices.
            unsafe {
                let plane =
                    if palette.has_plane { call.coder.call(Hook::Indices, &call.arguments[..1]) } else { 0 };
                palette.fill(&**indices, pixels as *mut u8, plane as *mut u8)
            }
        };
        *is_filled = *is_filled || quietly(fill).is_ok();
        if *is_filled {
            image.set(abi::COLUMNS, 0);
        }
    });
    pixels
}

pub(super) fn restore_width(image: usize) {
    with_reading(image, |reading| reading.call.image.set(abi::COLUMNS, reading.call.header.width));
}
