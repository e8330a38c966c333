//! A plan of any type, which is known to be valid.

use crate::excerpt::{Excerpt, Window};
use crate::image::Shape;
use crate::operation::Operation;
use crate::ops::AnyPlan;
use base::error::{Error, Result};
use serde::{Deserialize, Serialize, Serializer};
use std::ops::{Deref, Range};
use std::sync::Arc;

/// A valid plan. Every way of getting one, decoding included, validates it, and it cannot be changed afterwards. So its
/// kernels stay within their buffers, provided that it is given the inputs that it declares.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "(AnyPlan, Option<Window>)")]
pub struct Plan(Extent);

#[derive(Clone, Debug)]
enum Extent {
    Whole(Arc<AnyPlan>),
    Excerpt(Excerpt),
}

impl Plan {
    pub(crate) fn excerpt(&self, window: Window) -> Result<Self> {
        let Extent::Whole(whole) = &self.0 else {
            return Err(Error::invalid("the plan is an excerpt already"));
        };
        Excerpt { whole: whole.clone(), window }.validated().map(Extent::Excerpt).map(Self)
    }

    /// For a plan whose rows are its input's columns: the columns that make these rows, and the plan that takes them.
    pub(crate) fn transposed_excerpt(&self, rows: Range<usize>) -> Option<(Range<usize>, Result<Self>)> {
        let Extent::Whole(whole) = &self.0 else { return None };
        let AnyPlan::Remap(remap) = &**whole else { return None };
        remap.of_columns(rows).map(|(columns, part)| (columns, AnyPlan::from(part).try_into()))
    }
}

impl TryFrom<AnyPlan> for Plan {
    type Error = Error;

    fn try_from(any: AnyPlan) -> Result<Self> {
        let operation = any.operation();
        operation.inputs().iter().try_for_each(Shape::validate)?;
        operation.validate()?;
        operation.output().validate()?;
        Ok(Self(Extent::Whole(Arc::new(any))))
    }
}

impl TryFrom<(AnyPlan, Option<Window>)> for Plan {
    type Error = Error;

    fn try_from((any, window): (AnyPlan, Option<Window>)) -> Result<Self> {
        let whole = Self::try_from(any)?;
        window.map_or_else(|| Ok(whole.clone()), |window| whole.excerpt(window))
    }
}

impl Serialize for Plan {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        match &self.0 {
            Extent::Whole(whole) => (&**whole, None),
            Extent::Excerpt(Excerpt { whole, window }) => (&**whole, Some(window)),
        }
        .serialize(serializer)
    }
}

impl Deref for Plan {
    type Target = dyn Operation;

    fn deref(&self) -> &Self::Target {
        match &self.0 {
            Extent::Whole(whole) => whole.operation(),
            Extent::Excerpt(excerpt) => excerpt,
        }
    }
}
