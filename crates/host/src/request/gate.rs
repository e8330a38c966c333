//! What a call has to pass before its first plan may run: admission, and the self-check.

use super::{Input, Policy, Request};
use crate::choices::Choices;
use crate::fusing;
use crate::kind::{self, Branches};
use crate::magick::Image;
use base::error::{Kind, Reason, Result, decline_if};
use base::settings::{self, Precision};
use executor::{Check, Circumstances, Pipeline, Proposal};
use plans::Work;
use process::rlimits;
use std::cell::LazyCell;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

/// The host uses no more threads than this on an image that is on disk.
const DISK_THREADS: usize = 2;

/// The nanoseconds for each byte of a new file, beyond those for rewriting an old one.
const FILE_BYTE_TIME: f64 = 0.6;

/// A check that takes at most this share of the host's time for the call is made for the call's very arguments.
const CHEAP_CHECK: f64 = 0.1;

/// The self-check of the call that is being answered. Both functions take the caller's image.
#[derive(Clone, Copy)]
pub(crate) struct Checker<'a> {
    pub branches: &'a dyn Fn(&Image) -> Result<Branches>,
    pub run: &'a RunCheck<'a>,
}

/// Runs the self-check, given the caller's image, and the call's precision, [formula](Request::formula) and pipeline.
type RunCheck<'a> = dyn Fn(&Image, Precision, &Choices, &Pipeline) -> Result<Finding> + 'a;

pub(crate) enum Finding {
    Same,
    /// The results are the same, but that says nothing of other calls of the kind. The call changes next
    /// to nothing, as `-blur 0x0` does, or it took another formula on the test image.
    SameThisTime,
    Different(String),
}

/// What is left to do before the call's first plan may run.
#[derive(Clone)]
pub(super) enum Gate<'a> {
    /// Admission and the self-check, for the caller's own image.
    Closed(Image, Checker<'a>),
    /// The call is itself a self-check, and declines if the host would take longer than this.
    Budget(f64),
    Open,
}

impl Request<'_> {
    /// Has the call weighed and checked now, rather than when its first plan runs. A binding does this before costly
    /// preparations, such as probing, which a decline would waste. The call is not weighed again.
    pub(crate) fn decide(&mut self, work: &Work, in_place: bool) -> Result<()> {
        self.pass_gate(work, &[Input::whole(&self.image.clone(), work.input())], in_place)
    }

    /// Weighs the call and has it checked, unless that has been done. `in_place` says that the result replaces
    /// pixels of our image.
    pub(super) fn pass_gate(&mut self, work: &Work, inputs: &[Input<'_>], in_place: bool) -> Result<()> {
        let circumstances = self.circumstances(work, inputs, in_place)?;
        if !matches!(self.gate, Gate::Open) {
            self.formula = self.choices.followed_by(&kind::settings_of(&self.image, work));
        }
        self.host_time = work.outlines().iter().map(|outline| outline.cost.host).sum();
        let counts_as_fast = fusing::counts_as_fast(&self.quirks(), self.precision);
        if counts_as_fast {
            self.pipeline.count_as_fast();
        }
        match std::mem::replace(&mut self.gate, Gate::Open) {
            Gate::Closed(subject, checker) => {
                let name = format!(
                    "{}{}{}",
                    self.name,
                    self.formula,
                    if counts_as_fast { " in fast precision" } else { "" }
                );
                let branches = LazyCell::new(|| (checker.branches)(&subject));
                let code = || kind::code(subject.host, branches.as_ref().map_or(&[], |it| &it.classes));
                let mut kind = kind::kind(&name, &subject, work, &code)?;
                if let Some(time) = self.check_time {
                    (kind.price, kind.builtin_price) = (time, time);
                }
                let asked = (!settings::get().testing.skips_checks).then_some(&kind);
                let host_time = self.host_time / subject.host.threads_for(work.input().height) as f64;
                let check = self.pipeline.decide(&Proposal {
                    outlines: work.outlines(),
                    precision: self.precision,
                    circumstances,
                    host_time: self.host_preparation + host_time,
                    kind: asked,
                    wants_a_gpu: self.policy == Policy::Always,
                })?;
                self.check_copies(work, inputs, in_place)?;
                let Some(check) = check else { return Ok(()) };
                let (branches, is_cheap) =
                    (branches.as_ref().map_err(Clone::clone)?, kind.price <= CHEAP_CHECK * host_time);
                self.have_checked(&check, branches, is_cheap, || {
                    (checker.run)(&subject, self.precision, &self.formula, self.pipeline)
                })
            }
            Gate::Budget(most) => decline_if(self.host_time > most, Reason::SelfCheckTooSlow),
            Gate::Open if self.is_check => Ok(()),
            Gate::Open => self.check_copies(work, inputs, in_place),
        }
    }

    /// Runs the self-check if the call's kind has not passed, or if it `is_cheap` and these very arguments have not.
    fn have_checked(
        &self,
        check: &Check,
        branches: &Branches,
        is_cheap: bool,
        run: impl FnOnce() -> Result<Finding>,
    ) -> Result<()> {
        let is_due = check.is_due()?;
        if !(is_due || is_cheap) || check.has_passed_with(branches.values) {
            return Ok(());
        }
        match run() {
            Ok(Finding::Different(how)) => {
                let classes = branches.classes.iter().filter(|class| !class.is_empty());
                check.conclude(Some(format!(
                    "{how} (arguments: {})",
                    classes.cloned().collect::<Vec<_>>().join(", ")
                )))
            }
            Ok(finding) => {
                check.note_pass_with(branches.values);
                if is_due && matches!(finding, Finding::Same) { check.conclude(None) } else { Ok(()) }
            }
            // These arguments do not suit the test image, but others of their kind have.
            Err(error) if !is_due && error.kind == Kind::Unsupported => Ok(()),
            Err(error) => Err(error),
        }
    }

    /// Declines a call that the host's policy or its limit on memory rules out. Returns the facts that admission needs,
    /// or `None` for a call that is to run whether or not it pays.
    fn circumstances(
        &self,
        work: &Work,
        inputs: &[Input<'_>],
        in_place: bool,
    ) -> Result<Option<Circumstances>> {
        let (host, outlines) = (self.image.host, work.outlines());
        inputs.iter().try_for_each(|input| input.image.require_pixels())?;
        // Nothing overwrites our copies, nor those of a driver or of the server.
        decline_if(host.shreds(), Reason::PolicyShreds)?;
        let is_on_disk = inputs.iter().any(|input| input.image.is_on_disk());
        // The results of all plans but the last may be held in our own memory. They must fit within the host's limit,
        // since an image that is mapped from a file can be larger than the machine's memory.
        let held = &outlines[..outlines.len() - 1];
        let too_large = held.iter().any(|outline| outline.output.bytes() as u64 > host.memory_limit());
        decline_if(too_large && !is_on_disk, Reason::HostMemoryLimit)?;
        if !self.is_weighed() {
            return Ok(None);
        }
        let rows = inputs.iter().map(|input| input.rows.len()).fold(work.output().height, usize::max);
        // Where the host would change a file's pixels where they lie, an OpenCL device fills a second file.
        let fills_a_file = self.own_call.is_some_and(|call| call.in_place) && !self.image.is_in_memory();
        let filing = if fills_a_file { FILE_BYTE_TIME * work.output().bytes() as f64 } else { 0.0 };
        let build = format!("{:?} {:?} {} {is_on_disk}", host.version, host.sample, host.range);
        Ok(Some(Circumstances {
            kind: xxh3_64_with_seed(build.as_bytes(), xxh3_64(self.name.as_bytes())),
            in_place: in_place || fills_a_file,
            may_be_in_place: in_place || self.own_call.is_some_and(|call| call.in_place),
            preparation: self.preparation,
            host_preparation: self.host_preparation,
            filing,
            host_threads: host.threads_for(rows).min(if is_on_disk { DISK_THREADS } else { usize::MAX }),
            thread_limit: host.thread_limit(),
            has_time_limit: host.time_limit().or(rlimits::scarce_cpu_seconds()).is_some(),
        }))
    }
}
