//! How long a plan is expected to take.

/// Estimated nanoseconds for the whole operation, without transfers or start-up.
#[derive(Clone, Copy, Debug, Default)]
pub struct Cost {
    /// ImageMagick's CPU code on one thread.
    pub host: f64,
    /// Our kernels on one core of a CPU device.
    pub cpu: f64,
    /// Our kernels on a large GPU.
    pub gpu: f64,
}

impl Cost {
    /// The cost of `count` items, given the nanoseconds for one.
    pub fn of(count: usize, host: f64, cpu: f64, gpu: f64) -> Self {
        let count = count as f64;
        Self { host: count * host, cpu: count * cpu, gpu: count * gpu }
    }
}

impl std::ops::Add for Cost {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { host: self.host + other.host, cpu: self.cpu + other.cpu, gpu: self.gpu + other.gpu }
    }
}
