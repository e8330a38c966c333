//! Measurements that must not be believed for ever.
//!
//! One that was taken on a busy machine can make the device look so slow that no call goes to it, and
//! then nothing would measure it again. So whatever it has above the usual value fades away.

use serde::{Deserialize, Serialize};

const HALF_LIFE_SECONDS: f64 = 3600.0;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Measured {
    pub value: f64,
    /// When it was taken, in seconds since 1970.
    pub at: u64,
}

impl Measured {
    pub fn now(value: f64) -> Self {
        Self { value, at: process::cache::now() }
    }

    /// The value to believe now. If 100 is usual, a measurement of 900 counts as 500 after an hour, and as 300 after
    /// two.
    pub fn faded(&self, usual: f64) -> f64 {
        let half_lives = process::cache::now().abs_diff(self.at) as f64 / HALF_LIFE_SECONDS;
        self.value.min(usual + (self.value - usual).max(0.0) * (-half_lives).exp2())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_is_above_the_usual_fades() {
        let aged = |value, hours: u64| {
            Measured { value, at: process::cache::now() - hours * 3600 }.faded(100.0).round()
        };
        assert_eq!(
            [aged(900.0, 0), aged(900.0, 1), aged(900.0, 24), aged(40.0, 24)],
            [900.0, 500.0, 100.0, 40.0]
        );
    }
}
