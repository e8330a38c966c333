//! The executor that is always there: the built-in device.

mod buffer;
mod desk;
mod division;
mod launches;
mod run;

pub(crate) use run::check_programs;
pub use run::scan;

use crate::interface::{Executor, Images, Monitor};
use crate::pixels::{HostPixels, Pixels, Resident};
use crate::sequence::{self, Outcome, PlanRunner};
use base::error::{Reason, Result};
use base::settings::Schedule;
use plans::image::Shape;
use plans::{Options, Plan, Report, Sequence};

/// Unlike the other executors, it may be given one image as both the input and the output, if the sequence is one plan
/// that [works in place](plans::Outline::work_in_place).
pub struct Builtin;

impl Builtin {
    pub const NAME: &str = "the built-in device";
}

fn in_memory(pixels: &Pixels) -> Result<HostPixels> {
    match pixels {
        Pixels::Host(pixels) => Ok(*pixels),
        Pixels::Device(_) => Err(Reason::ImageOnAnotherDevice.into()),
    }
}

struct Session(Options);

impl PlanRunner for Session {
    fn name(&self) -> String {
        Builtin::NAME.into()
    }

    fn thread_limit(&self) -> Option<usize> {
        self.0.threads
    }

    fn schedule(&self) -> Option<Schedule> {
        None
    }

    fn resident(&self, _: Shape, _: usize) -> Result<Option<Resident>> {
        Ok(None)
    }

    fn run(
        &self,
        plan: Plan,
        (inputs, output): Images,
        _: usize,
        proceed: &dyn Fn(usize, usize) -> bool,
    ) -> Result<Outcome> {
        let inputs = inputs.iter().map(in_memory).collect::<Result<Vec<_>>>()?;
        run::run(&*plan, &inputs, &in_memory(&output)?, &self.0, proceed)
    }
}

// SAFETY: the last plan writes every band of the output, and the threads have ended on return.
unsafe impl Executor for Builtin {
    fn run(
        &self,
        sequence: &Sequence,
        images: Images,
        options: Options,
        monitor: Monitor<'_>,
    ) -> Result<Report> {
        sequence::run(&Session(options), sequence, images, monitor)
    }
}
