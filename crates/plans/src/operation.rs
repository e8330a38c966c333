//! What every plan type tells admission and the executor.

use crate::band::Band;
use crate::cost::Cost;
use crate::findings::Findings;
use crate::image::Shape;
use crate::plain::Plain;
use crate::program::Program;
use base::error::{Error, Reason, Result};
use base::settings::Precision;
use std::ops::Range;

/// Work on inputs of known shapes. The executor cuts the output into bands of rows, and asks [`Self::record`] for the
/// kernels of each.
///
/// Implement this on plain data that derives `Serialize` and `Deserialize`.
pub trait Operation: Send + Sync {
    /// The images that it reads. The executor refuses any others.
    fn inputs(&self) -> Vec<Shape>;

    fn output(&self) -> Shape;

    /// Checks everything that the other methods and the kernels rely on, as if a stranger had filled
    /// in the fields. The shapes of [`Self::inputs`] and [`Self::output`] are checked elsewhere.
    fn validate(&self) -> Result<()>;

    fn program(&self) -> Program;

    fn cost(&self) -> Cost;

    /// The share of `Cost::host` that more threads do not shorten.
    fn host_serial_share(&self) -> f64 {
        0.0
    }

    /// Records the launches that fill `band.rows` of `band.target`. The executor also calls this to learn how much
    /// scratch memory a band takes, so keep it quick.
    fn record<'a>(&'a self, band: &Band<'a>);

    /// The rows of input number `input` that these output rows read. For example, rows 10..20 of a
    /// 5×5 blur read rows 8..22. The answer is never empty, and never shrinks when `rows` grows.
    fn source_rows(&self, _input: usize, rows: Range<usize>) -> Range<usize> {
        rows
    }

    /// A row at which a band should begin, because it reads other source rows than the one above it does. In a roll by
    /// 10 rows, row 9 reads the last row and row 10 the first, so a band with both needs the whole source.
    fn seam(&self) -> usize {
        0
    }

    /// The fewest rows that a band should have. A band with fewer would mostly repeat its neighbours' work.
    fn least_band_rows(&self) -> usize {
        1
    }

    /// The fewest rows that a band should have when its pixels are staged. A kernel that gives each row to a single
    /// work-item needs thousands of rows to keep a GPU busy.
    fn least_staged_rows(&self) -> usize {
        self.least_band_rows()
    }

    /// Whether float arithmetic keeps every sample within one step of the host's.
    fn tolerates_fast(&self) -> bool {
        false
    }

    /// The first phase of an operation that must see the whole image before it changes a pixel.
    fn survey(&self) -> Option<&dyn Survey> {
        None
    }

    /// Whether its kernels call `count_events`, beside making pixels. The total comes back as
    /// [`Findings::Events`].
    fn counts_events(&self) -> bool {
        false
    }

    /// Says how often to run an operation that is repeated on its own result, such as an erosion with five iterations.
    /// Such an operation has one input, in the layout of its output, and its events are the samples that it changes.
    fn repeats(&self) -> Option<Repeats> {
        None
    }

    /// Whether each row of the result reads only the same row of the first input, and no pixel can make the call
    /// decline halfway through. The built-in device can then write the result over that input.
    fn works_in_place(&self) -> bool {
        false
    }

    /// The same work in Rust, for a plan where that is faster than both its kernel on the built-in device and a trip to
    /// a GPU.
    fn plain(&self) -> Option<&dyn Plain> {
        None
    }

    /// Returns `self` if it is valid. Constructors end with this.
    fn validated(self) -> Result<Self>
    where
        Self: Sized,
    {
        self.validate().map(|()| self)
    }
}

/// When an operation that is repeated on its own result stops.
#[derive(Clone, Copy, Debug)]
pub struct Repeats {
    /// The most runs. There is at least one.
    pub times: usize,
    /// A run that changes fewer samples than this is the last.
    pub least_changes: u64,
}

/// Counting something over a whole image, such as a histogram. Here [`Operation::record`] writes no
/// pixels: it adds the band to [`Memory::Counters`](crate::argument::Memory::Counters).
pub trait Survey {
    /// The number of 32-bit counters. They start at zero.
    fn counters(&self) -> usize;

    /// Works out what the final counts mean.
    fn conclude(&self, counts: &[u32]) -> Result<Conclusion>;
}

/// What follows from a [`Survey`]'s counts.
pub struct Conclusion {
    /// The operation that makes the output. It runs on the survey's bands, so it must read the same rows, and take no
    /// scratch.
    pub pixels: Box<dyn Operation>,
    pub findings: Findings,
}

/// What admission needs to know of a plan. It can be had before the plan's tables are made.
#[derive(Clone, Debug)]
pub struct Outline {
    pub inputs: Vec<Shape>,
    /// The inputs that come from the caller, and that no earlier plan of the sequence has read.
    pub given: Vec<Shape>,
    pub output: Shape,
    pub program: Program,
    pub cost: Cost,
    pub host_serial_share: f64,
    pub tolerates_fast: bool,
    /// Whether the plan runs on its own result, which takes two more images of the output's size.
    pub is_repeated: bool,
    pub is_plain: bool,
    pub works_in_place: bool,
}

impl Outline {
    pub fn of(operation: &dyn Operation) -> Self {
        Self {
            inputs: operation.inputs(),
            given: operation.inputs(),
            output: operation.output(),
            program: operation.program(),
            cost: operation.cost(),
            host_serial_share: operation.host_serial_share(),
            tolerates_fast: operation.tolerates_fast(),
            is_repeated: operation.repeats().is_some(),
            is_plain: operation.plain().is_some(),
            works_in_place: operation.works_in_place(),
        }
    }

    /// Like [`Self::of`], but a plan that repeats is given the cost of its greatest number of runs.
    pub(crate) fn with_repeats(operation: &dyn Operation) -> Self {
        let (outline, times) = (Self::of(operation), operation.repeats().map_or(1, |repeats| repeats.times));
        let Cost { host, cpu, gpu } = outline.cost;
        Self { cost: Cost::of(times, host, cpu, gpu), ..outline }
    }

    /// Whether the built-in device can run these plans straight in the caller's image.
    pub fn work_in_place(outlines: &[Self]) -> bool {
        matches!(outlines, [only] if only.works_in_place)
    }

    /// Whether only the built-in device can run the plan.
    pub fn is_kernelless(&self) -> bool {
        self.is_plain && self.program.is_empty()
    }

    /// The bytes of all images that a sequence of these plans takes or makes.
    pub fn image_bytes(outlines: &[Self]) -> usize {
        let given = outlines.iter().flat_map(|outline| &outline.given);
        given.chain(outlines.iter().map(|outline| &outline.output)).map(Shape::bytes).sum()
    }

    /// The precision that the plan runs in, on a device with or without doubles.
    pub fn precision(&self, wanted: Precision, fp64: bool) -> Result<Precision> {
        if self.tolerates_fast && wanted == Precision::Fast {
            Ok(Precision::Fast)
        } else if fp64 {
            Ok(Precision::Exact)
        } else {
            Err(Error::from(match self.tolerates_fast {
                true => Reason::NeedsFastPrecision,
                false => Reason::NeedsDoublePrecision,
            }))
        }
    }
}

/// A plan whose tables are still to be made, so that a call which is declined never pays for them.
/// A draft stays in the caller's process and on its thread, and so `finish` may call the host.
pub struct Draft<O> {
    pub(crate) outline: Outline,
    pub(crate) finish: Box<dyn FnOnce() -> Result<O>>,
}

impl<O> Draft<O> {
    pub fn new(outline: Outline, finish: impl FnOnce() -> Result<O> + 'static) -> Self {
        Self { outline, finish: Box::new(finish) }
    }
}
