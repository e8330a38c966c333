//! What may run, and in which precision, in a host whose compiler has fused its arithmetic.
//!
//! Such a host computes `a * b + c` with one rounding. It agrees with us on most images, and differs only where a sum
//! cancels or lands on a rounding tie. So the self-check alone cannot tell, and each operation declares its [`Fusing`].
//! `docs/internals/deciding.md` lists the operations.

use crate::choices::{Choices, Mark};
use base::error::{Reason, Result, decline_if};
use base::release::Quirks;
use base::settings::Precision;

/// What fused arithmetic does to an operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fusing {
    /// It stays exact. It has no products, or only sums of positive terms that seldom land on a tie.
    Harmless,
    /// It stays exact, because our kernels fuse this loop's sums as GCC does.
    Followed(Loop),
    /// A sample on a rounding tie may be a step off, so it runs only in fast precision.
    CostsAStep,
    /// The last bit can decide which pixel is read, or which formula is taken, so it is left to the host.
    MayBeFarOff,
}

/// The host's loops whose fusing our kernels follow.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Loop {
    Convolution,
    MotionBlur,
    Resize,
}

/// Whether a call may run, provided that it also passes on its own test image.
pub(crate) enum Ruling {
    Allowed,
    /// Only if the host turns out to fuse this loop as we do.
    AllowedIfAlike(Loop),
    Refused(Reason),
}

impl Fusing {
    pub(crate) fn ruling(self, quirks: &Quirks, formula: &Choices, precision: Precision) -> Ruling {
        match self {
            _ if !quirks.fuses_arithmetic || formula.are_by_the_hosts_table() => Ruling::Allowed,
            Self::Harmless => Ruling::Allowed,
            Self::Followed(_) | Self::CostsAStep if counts_as_fast(quirks, precision) => Ruling::Allowed,
            Self::Followed(sums) => Ruling::AllowedIfAlike(sums),
            Self::CostsAStep => Ruling::Refused(Reason::HostFusesInexactly),
            Self::MayBeFarOff => Ruling::Refused(Reason::HostFuses),
        }
    }

    /// Whether a self-check in exact precision fails on a single sample that differs. A host that fuses otherwise than
    /// we do shows that at only a few rounding ties, so an operation that claims to stay exact is allowed none.
    pub(crate) fn demands_every_sample(self, formula: &Choices) -> bool {
        matches!(self, Self::Harmless | Self::Followed(_)) && !formula.has(Mark::InTwoPasses)
    }
}

/// Whether a call is logged and checked as one in fast precision, even if its plans run in doubles. They may still be
/// a step from a host that fuses, and by asking for fast precision the user has allowed that.
pub(crate) fn counts_as_fast(quirks: &Quirks, precision: Precision) -> bool {
    quirks.fuses_arithmetic && precision == Precision::Fast
}

/// Declines a call that is [`Fusing::MayBeFarOff`] although the rest of its operation is not, as with
/// `-statistic StandardDeviation`.
pub(crate) fn decline_if_far_off(quirks: &Quirks, may_be_far_off: bool) -> Result<()> {
    decline_if(may_be_far_off && quirks.fuses_arithmetic, Reason::HostFuses)
}
