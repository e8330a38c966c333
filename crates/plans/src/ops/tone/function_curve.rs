//! The curves of `-function`.

kernel_enum! {
    /// Each curve, with its parameters. Those that are left out have ImageMagick's defaults.
    pub enum Curve {
        /// Coefficients, highest power first.
        Polynomial,
        /// Frequency, phase in degrees, amplitude, bias.
        Sinusoid,
        /// Width, centre, range, bias.
        Arcsin,
        /// Slope, centre, range, bias.
        Arctan,
    }
}
