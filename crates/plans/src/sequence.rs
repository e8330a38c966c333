//! Plans that run one after another, and their form as bytes.

use crate::excerpt::{Part, Window};
use crate::image::Shape;
use crate::operation::Outline;
use crate::plan::Plan;
use base::error::{Error, Result, ensure};
use base::limits::MAX_SEQUENCE_PLANS;
use serde::{Deserialize, Serialize};
use std::ops::Range;

/// Where one of a plan's inputs comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Origin {
    /// The caller's image with this number. They are numbered in the order of their first use.
    Given(usize),
    /// The result of the earlier plan with this number.
    Made(usize),
}

/// One plan of a sequence, and where its inputs come from.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Link {
    pub plan: Plan,
    /// One for each of the plan's inputs.
    pub origins: Vec<Origin>,
}

/// Plans that feed each other. The last makes the result. For example, a top hat erodes `Given(0)`, dilates
/// `Made(0)`, and takes the difference of `Made(1)` and `Given(0)`.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "Vec<Link>")]
pub struct Sequence(Vec<Link>);

impl TryFrom<Vec<Link>> for Sequence {
    type Error = Error;

    fn try_from(links: Vec<Link>) -> Result<Self> {
        Self::new(links)
    }
}

/// The images that the caller gives for one plan, leaving out the `earlier` ones that plans before it have taken.
pub(crate) fn newly_given(inputs: &[Shape], origins: &[Origin], earlier: usize) -> Vec<Shape> {
    let mut given = Vec::new();
    for (shape, origin) in inputs.iter().zip(origins) {
        if *origin == Origin::Given(earlier + given.len()) {
            given.push(*shape);
        }
    }
    given
}

impl Sequence {
    pub fn new(links: Vec<Link>) -> Result<Self> {
        ensure((1..=MAX_SEQUENCE_PLANS).contains(&links.len()), "a sequence has no plans, or too many")?;
        let mut given = Vec::new();
        for (i, Link { plan, origins }) in links.iter().enumerate() {
            let inputs = plan.inputs();
            given.extend(newly_given(&inputs, origins, given.len()));
            let suits = |(input, origin): (&Shape, &Origin)| {
                let shape = match *origin {
                    Origin::Given(number) => given.get(number).copied(),
                    Origin::Made(number) => links[..i].get(number).map(|link| link.plan.output()),
                };
                shape.is_some_and(|shape| shape.has_layout_of(input))
            };
            let is_fed = inputs.len() == origins.len() && inputs.iter().zip(origins).all(suits);
            ensure(is_fed, "a plan does not take the images that it is fed")?;
        }
        Ok(Self(links))
    }

    pub fn links(&self) -> &[Link] {
        &self.0
    }

    pub fn plans(&self) -> impl ExactSizeIterator<Item = &Plan> {
        self.0.iter().map(|link| &link.plan)
    }

    /// An outline of each plan, like those of the [`Work`](crate::Work) that the sequence came from.
    pub fn outlines(&self) -> Vec<Outline> {
        let mut earlier = 0;
        let outline = |Link { plan, origins }: &Link| {
            let given = newly_given(&plan.inputs(), origins, earlier);
            earlier += given.len();
            Outline { given, ..Outline::with_repeats(&**plan) }
        };
        self.0.iter().map(outline).collect()
    }

    /// The images that the caller gives.
    pub fn inputs(&self) -> Vec<Shape> {
        let mut given = Vec::new();
        for Link { plan, origins } in &self.0 {
            given.extend(newly_given(&plan.inputs(), origins, given.len()));
        }
        given
    }

    pub fn output(&self) -> Shape {
        self.0[self.0.len() - 1].plan.output()
    }

    /// The sequence that makes only these rows of the result, and the part that it takes of each given image. A
    /// transposition takes all of its image, unless it `may_cut_columns`.
    pub fn excerpt(&self, rows: Range<usize>, may_cut_columns: bool) -> Result<(Self, Vec<Part>)> {
        ensure(!rows.is_empty() && rows.end <= self.output().height, "an excerpt lies outside its images")?;
        let given = self.inputs();
        if let [Link { plan, origins }] = &self.0[..]
            && may_cut_columns
            && let Some((columns, plan)) = plan.transposed_excerpt(rows.clone())
        {
            let only = Link { plan: plan?, origins: origins.clone() };
            return Ok((Self(vec![only]), vec![(columns, 0..given[0].height)]));
        }
        // From the last plan back to the first, each image must hold the rows that any later plan reads.
        let place = |origin: &Origin| match *origin {
            Origin::Given(number) => number,
            Origin::Made(number) => given.len() + number,
        };
        let mut needed = vec![None; given.len() + self.0.len() - 1];
        needed.push(Some(rows));
        for (i, Link { plan, origins }) in self.0.iter().enumerate().rev() {
            let made = needed[given.len() + i].get_or_insert(0..1).clone();
            for (input, origin) in origins.iter().enumerate() {
                let read = plan.source_rows(input, made.clone());
                let held = needed[place(origin)].get_or_insert(read.clone());
                *held = held.start.min(read.start)..held.end.max(read.end);
            }
        }
        let needed: Vec<_> = needed.into_iter().flatten().collect();
        let link = |(Link { plan, origins }, rows): (&Link, &Range<usize>)| {
            let held = origins.iter().map(|origin| needed[place(origin)].clone()).collect();
            Ok(Link { plan: plan.excerpt(Window { rows: rows.clone(), held })?, origins: origins.clone() })
        };
        let links = self.0.iter().zip(&needed[given.len()..]).map(link).collect::<Result<_>>()?;
        Ok((Self(links), given.iter().map(|shape| 0..shape.width).zip(needed).collect()))
    }

    /// The sequence as bytes. Their form is private to one build.
    pub fn encode(&self) -> Vec<u8> {
        postcard::to_stdvec(&self.0).expect("plans are plain data")
    }

    /// Reads what [`Self::encode`] wrote. Any other bytes give an error, or some other valid sequence.
    pub fn decode(bytes: &[u8]) -> Result<Self> {
        match postcard::take_from_bytes(bytes) {
            Ok((links, [])) => Self::new(links),
            _ => Err(Error::invalid("the bytes are not a valid sequence of plans")),
        }
    }
}
