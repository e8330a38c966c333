//! Shortening the loops in which the writer surveys an image, before it has made libpng's object.
//!
//! Those loops list the colours, give each pixel its index, and cut colours down for `PNG8:`. Two of them search a list for each
//! pixel. But each treats equal pixels alike, and learns nothing from a colour's second appearance. So in place of a *stretch* of
//! rows, a loop is shown each of their colours, in the order of first appearance. If it changes those, the real pixels get the
//! same changes. We need not know which loop it is, or how this release compares colours.
//!
//! The loop still counts through every row. For those that it need not see, the image has no width.

use super::hooks::Arrival;
use super::sessions::{Sessions, aside, quietly};
use super::stretch::Stretch;
use super::{WRITE, admission, depth, remark};
use crate::codecs::trial;
use crate::magick::{Image, Unidentified, abi};
use base::error::{Reason, Result, decline_if};

/// A loop is left alone for this many pixels, since several stop at the first that is not gray.
const FIRST_PIXELS: usize = 8 << 10;

/// In a narrower image, our hooks would take as long as the search.
const LEAST_WIDTH: usize = 8;

/// The bands of a stretch. A loop's first stretch has only one.
const BANDS: usize = 64;

struct Survey {
    /// The image that the encoder was called with. ImageMagick 7 works on a clone of it.
    original: usize,
    /// Whether we may still step in.
    is_open: bool,
    subject: Option<Image>,
    /// The row from which the current loop's next stretch may begin, and whether it has had one.
    next: usize,
    has_had_one: bool,
    stretch: Option<Stretch>,
    spared_rows: usize,
}

thread_local!(static SURVEYS: Sessions<Survey> = const { Sessions::new() });

impl Survey {
    /// A stretch that has been shown to its end has given the image its width back. The coder may have destroyed that image since.
    fn end_stretch(&mut self) {
        if let Some((stretch, image)) = self.stretch.take().zip(self.subject.as_ref())
            && stretch.shown_row().is_none()
        {
            image.set(abi::COLUMNS, stretch.width);
        }
    }

    fn is_showing(&self, image: usize) -> bool {
        self.stretch.is_some() && self.subject.as_ref().is_some_and(|subject| subject.as_word() == image)
    }

    fn close(&mut self) {
        self.end_stretch();
        (self.is_open, self.subject) = (false, None);
        if self.spared_rows > 0 {
            remark(format_args!(
                "{WRITE} spares the coder {} rows of its search for colours",
                std::mem::take(&mut self.spared_rows)
            ));
            trial::note(Ok(()));
        }
    }

    /// The rows to give the loop in place of the real ones, if any.
    ///
    /// # Safety
    /// The call is one of the two that fetch rows.
    unsafe fn fetch(&mut self, call: &Arrival) -> Option<usize> {
        let [image, x, y, width, height, ..] = call.arguments;
        let goes_on = self.is_showing(image)
            && self.stretch.as_ref().is_some_and(|it| y == it.latest + 1 && y < it.rows.end);
        if !goes_on {
            self.end_stretch();
            if y == 0 {
                self.is_open = width >= LEAST_WIDTH;
                let first = if super::is_finely_cut() { 1 } else { FIRST_PIXELS.div_ceil(width.max(1)) };
                (self.next, self.has_had_one) = (first, false);
            }
            if (x, y, height) != (0, self.next, 1) {
                return None;
            }
            let bands = if self.has_had_one { BANDS } else { 1 };
            // SAFETY: as the caller promises.
            let begin = || unsafe {
                let image = self.subject(call)?.filter(|image| image.size().0 == width);
                image.map_or(Ok(None), |image| Stretch::new(call, image, bands))
            };
            match quietly(begin) {
                Ok(stretch) => self.stretch = stretch,
                Err(_) => self.close(),
            }
        }
        let (stretch, image) = self.stretch.as_mut().zip(self.subject.as_ref())?;
        // After too many colours the coder's lists are full, and its own loop is quick.
        self.next = if stretch.is_cut_short { 0 } else { stretch.rows.end };
        (stretch.latest, self.has_had_one) = (y, true);
        image.set(abi::COLUMNS, if stretch.shown_row().is_some() { stretch.width } else { 0 });
        self.spared_rows += usize::from(stretch.shown_row().is_none());
        Some(stretch.address(0))
    }

    /// The image at this address, if it is the one that the coder is writing. It fails if we are not to step in.
    ///
    /// # Safety
    /// The call's first argument is an image.
    unsafe fn subject(&mut self, call: &Arrival) -> Result<Option<&Image>> {
        if self.subject.is_none() {
            // SAFETY: both are the host's images. The subject is used only in calls for it, and in the midst of a loop over it.
            let (original, image) = unsafe {
                (
                    admission::writing(call.coder, Unidentified::new(call.coder.core, self.original))?,
                    Image::new(call.arguments[0] as _)?,
                )
            };
            // A monitor could jump out of the coder, and leave the survey open for the program's own loops.
            decline_if(original.get(abi::PROGRESS_MONITOR) != 0, Reason::PngMonitored)?;
            image.require_pixels()?;
            self.subject = (image.get(abi::BLOB) == original.get(abi::BLOB)).then_some(image);
        }
        Ok(self.subject.as_ref().filter(|image| image.as_word() == call.arguments[0]))
    }
}

/// Lets the coder's loops be, from now on.
pub(super) fn close() {
    SURVEYS.with(|all| all.with(|_| true, |it| aside(|| it.close())));
}

// Each hook has the preconditions of the function that it replaces.

pub(super) unsafe fn encode(call: Arrival) -> usize {
    let (original, is_open) = (call.arguments[1], !trial::is_the_hosts());
    let survey = || Survey {
        original,
        is_open,
        subject: None,
        next: 0,
        has_had_one: false,
        stretch: None,
        spared_rows: 0,
    };
    SURVEYS.with(|all| all.add(survey()));
    // SAFETY: the call is passed on.
    let status = unsafe { call.forward() };
    SURVEYS.with(|all| all.end(|it| it.original == original, Survey::close));
    status
}

pub(super) unsafe fn fetch(call: Arrival) -> usize {
    // SAFETY: the call is such a one, and is otherwise passed on.
    unsafe {
        let shown = SURVEYS.with(|all| all.with(|it| it.is_open, |it| it.fetch(&call)));
        shown.flatten().unwrap_or_else(|| call.forward())
    }
}

pub(super) unsafe fn depth(call: Arrival) -> usize {
    // SAFETY: the call is for an image.
    let ask = |it: &mut Survey| quietly(|| unsafe { it.subject(&call) }?.map_or(Ok(false), depth::is_eight));
    if let Some(Ok(true)) = SURVEYS.with(|all| all.with(|it| it.is_open, ask)) {
        aside(|| remark(format_args!("{WRITE} tells the coder that 8 bits are needed")));
        return 8;
    }
    // SAFETY: the call is passed on.
    unsafe { call.forward() }
}

fn with_stretch<T>(call: &Arrival, work: impl FnOnce(&mut Stretch) -> T) -> Option<T> {
    SURVEYS
        .with(|all| all.with(|it| it.is_showing(call.arguments[0]), |it| it.stretch.as_mut().map(work)))
        .flatten()
}

pub(super) unsafe fn indices(call: Arrival) -> usize {
    // SAFETY: the call is passed on.
    with_stretch(&call, |stretch| stretch.address(1)).unwrap_or_else(|| unsafe { call.forward() })
}

/// The host is told to store the whole stretch, with its last row.
pub(super) unsafe fn store(call: Arrival) -> usize {
    let status = |stretch: &mut Stretch| match stretch.latest + 1 == stretch.rows.end {
        true => (!aside(|| stretch.apply())).then_some(0),
        false => Some(1),
    };
    // SAFETY: the call is passed on.
    with_stretch(&call, status).flatten().unwrap_or_else(|| unsafe { call.forward() })
}
