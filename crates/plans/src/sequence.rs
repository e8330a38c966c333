//! Plans that run one after another, and their form as bytes.

use crate::image::Shape;
use crate::plan::Plan;
use base::error::{Error, Result, ensure};
use base::limits::MAX_SEQUENCE_PLANS;
use serde::{Deserialize, Serialize};

/// Each plan after the first takes its predecessor's result as its first input. All other inputs come
/// from the caller, in order. For example, a resize followed by a composite takes two images from the
/// caller: the photo, and then the watermark.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "Vec<Plan>")]
pub struct Sequence(Vec<Plan>);

impl TryFrom<Vec<Plan>> for Sequence {
    type Error = Error;

    fn try_from(plans: Vec<Plan>) -> Result<Self> {
        Self::new(plans)
    }
}

impl Sequence {
    pub fn new(plans: Vec<Plan>) -> Result<Self> {
        ensure((1..=MAX_SEQUENCE_PLANS).contains(&plans.len()), "a sequence has no plans, or too many")?;
        let follows = |pair: &[Plan]| pair[1].inputs()[0].has_layout_of(&pair[0].output());
        ensure(plans.windows(2).all(follows), "a plan does not take what the one before it makes")?;
        Ok(Self(plans))
    }

    pub fn plans(&self) -> &[Plan] {
        &self.0
    }

    pub fn into_plans(self) -> Vec<Plan> {
        self.0
    }

    /// The images that the caller gives.
    pub fn inputs(&self) -> Vec<Shape> {
        let given = |(i, plan): (usize, &Plan)| plan.inputs().into_iter().skip(usize::from(i > 0));
        self.0.iter().enumerate().flat_map(given).collect()
    }

    pub fn output(&self) -> Shape {
        self.0[self.0.len() - 1].output()
    }

    /// The sequence as bytes. Their form is private to one build.
    pub fn encode(&self) -> Vec<u8> {
        postcard::to_stdvec(&self.0).expect("plans are plain data")
    }

    /// Reads what [`Self::encode`] wrote. Any other bytes give an error, or some other valid sequence.
    pub fn decode(bytes: &[u8]) -> Result<Self> {
        match postcard::take_from_bytes(bytes) {
            Ok((plans, [])) => Self::new(plans),
            _ => Err(Error::invalid("the bytes are not a valid sequence of plans")),
        }
    }
}
