//! What a caller proposes to run: enough to weigh it, and the means to finish planning it.

use crate::image::Shape;
use crate::kernelless::{Kernelless, Local};
use crate::operation::{Draft, Outline};
use crate::ops::AnyPlan;
use crate::plan::Plan;
use crate::sequence::{Link, Origin, Sequence, newly_given};
use base::error::Result;
use std::sync::Arc;

/// A [`Sequence`] whose plans may still be drafts. Any plan type, or a draft of one, converts into it.
pub struct Work {
    outlines: Vec<Outline>,
    links: Vec<(Finish, Vec<Origin>)>,
}

type Finish = Box<dyn FnOnce() -> Result<AnyPlan>>;

impl<O: Into<AnyPlan> + 'static> From<Draft<O>> for Work {
    fn from(Draft { outline, finish }: Draft<O>) -> Self {
        Self::one(outline, Box::new(|| finish().map(O::into)))
    }
}

impl<O: Into<AnyPlan>> From<O> for Work {
    fn from(plan: O) -> Self {
        let plan: AnyPlan = plan.into();
        Self::one(Outline::with_repeats(plan.operation()), Box::new(|| Ok(plan)))
    }
}

impl Work {
    /// Work that has no kernel.
    pub fn kernelless(work: impl Kernelless + 'static) -> Self {
        AnyPlan::Local(Local(Arc::new(work))).into()
    }

    fn one(outline: Outline, finish: Finish) -> Self {
        let origins = (0..outline.inputs.len()).map(Origin::Given).collect();
        Self { outlines: vec![outline], links: vec![(finish, origins)] }
    }

    /// Adds work that takes this work's result as its first input. The caller gives any others.
    pub fn then(self, next: impl Into<Self>) -> Self {
        let result = self.result();
        self.then_on(&[result], next)
    }

    /// `next` alone, or following `earlier` if there is any.
    pub fn after(earlier: Option<Self>, next: impl Into<Self>) -> Self {
        match earlier {
            Some(earlier) => earlier.then(next),
            None => next.into(),
        }
    }

    /// Adds work that takes these images as its first inputs. The caller gives any others.
    pub fn then_on(mut self, first: &[Origin], next: impl Into<Self>) -> Self {
        let (next, plans, given) = (next.into(), self.links.len(), self.given());
        let renumbered = |origin: &Origin| match *origin {
            Origin::Given(i) => {
                first.get(i).copied().unwrap_or_else(|| Origin::Given(given + i - first.len()))
            }
            Origin::Made(i) => Origin::Made(plans + i),
        };
        for (outline, (finish, origins)) in next.outlines.into_iter().zip(next.links) {
            let origins: Vec<_> = origins.iter().map(renumbered).collect();
            let given = newly_given(&outline.inputs, &origins, self.given());
            self.outlines.push(Outline { given, ..outline });
            self.links.push((finish, origins));
        }
        self
    }

    /// The origin by which a later plan can take the result of the last plan so far.
    pub fn result(&self) -> Origin {
        Origin::Made(self.links.len() - 1)
    }

    /// The number of images that the caller gives.
    fn given(&self) -> usize {
        self.outlines.iter().map(|outline| outline.given.len()).sum()
    }

    /// Sets the time that the host would take. A plan that serves many operations, such as a table lookup, cannot know
    /// that itself.
    pub fn with_host_time(mut self, nanoseconds: f64) -> Self {
        let share = nanoseconds / self.outlines.len() as f64;
        self.outlines.iter_mut().for_each(|outline| outline.cost.host = share);
        self
    }

    /// One for each plan, in order.
    pub fn outlines(&self) -> &[Outline] {
        &self.outlines
    }

    /// The first plan's first input.
    pub fn input(&self) -> Shape {
        self.outlines[0].inputs[0]
    }

    pub fn output(&self) -> Shape {
        self.outlines[self.outlines.len() - 1].output
    }

    /// Makes the tables, and validates the plans.
    pub fn finish(self) -> Result<Sequence> {
        let link = |(finish, origins): (Finish, _)| Ok(Link { plan: Plan::try_from(finish()?)?, origins });
        Sequence::new(self.links.into_iter().map(link).collect::<Result<_>>()?)
    }
}
