//! What a caller proposes to run: enough to weigh it, and the means to finish planning it.

use crate::image::Shape;
use crate::operation::{Draft, Outline};
use crate::ops::AnyPlan;
use crate::plan::Plan;
use crate::sequence::Sequence;
use base::error::Result;

/// A [`Sequence`] whose plans may still be drafts. Any plan type, or a draft of one, converts into it.
pub struct Work {
    outlines: Vec<Outline>,
    steps: Vec<Box<dyn FnOnce() -> Result<AnyPlan>>>,
}

impl<O: Into<AnyPlan> + 'static> From<Draft<O>> for Work {
    fn from(Draft { outline, finish }: Draft<O>) -> Self {
        Self { outlines: vec![outline], steps: vec![Box::new(|| finish().map(O::into))] }
    }
}

impl<O: Into<AnyPlan>> From<O> for Work {
    fn from(plan: O) -> Self {
        let plan: AnyPlan = plan.into();
        Self { outlines: vec![Outline::of(plan.operation())], steps: vec![Box::new(|| Ok(plan))] }
    }
}

impl Work {
    /// Adds work that takes this work's result as its first input.
    pub fn then(mut self, next: impl Into<Self>) -> Self {
        let next = next.into();
        self.outlines.extend(next.outlines);
        self.steps.extend(next.steps);
        self
    }

    /// Makes the work need double precision, so that a device without it declines.
    pub fn without_floats(mut self) -> Self {
        self.outlines.iter_mut().for_each(|outline| outline.tolerates_fast = false);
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
        Sequence::new(self.steps.into_iter().map(|step| Plan::try_from(step()?)).collect::<Result<_>>()?)
    }
}
