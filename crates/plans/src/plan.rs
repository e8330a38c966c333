//! A plan of any type, which is known to be valid.

use crate::image::Shape;
use crate::operation::Operation;
use crate::ops::AnyPlan;
use base::error::{Error, Result};
use serde::{Deserialize, Serialize};
use std::ops::Deref;
use std::sync::Arc;

/// Every way of getting one, decoding included, validates it, and it cannot be changed afterwards.
/// So its kernels stay within their buffers, provided that it is given the inputs that it declares.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "AnyPlan")]
pub struct Plan(Arc<AnyPlan>);

impl TryFrom<AnyPlan> for Plan {
    type Error = Error;

    fn try_from(any: AnyPlan) -> Result<Self> {
        let operation = any.operation();
        operation.inputs().iter().try_for_each(Shape::validate)?;
        operation.validate()?;
        operation.output().validate()?;
        Ok(Self(Arc::new(any)))
    }
}

impl Deref for Plan {
    type Target = dyn Operation;

    fn deref(&self) -> &Self::Target {
        self.0.operation()
    }
}
