//! Release numbers.

/// A release: 7.1.2-27 is `Version(7, 1, 2, 27)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version(pub u32, pub u32, pub u32, pub u32);

/// The two series. They are maintained side by side, and differ in structs, enums and signatures.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Major {
    Six,
    Seven,
}

impl Version {
    /// Reads a string such as `ImageMagick 7.1.2-27 Q16-HDRI x86_64`.
    pub fn parse(text: &str) -> Option<Self> {
        let release = text.strip_prefix("ImageMagick ")?.split(' ').next()?;
        let mut numbers = release.split(['.', '-']).map(|number| number.parse().ok());
        Some(Self(numbers.next()??, numbers.next()??, numbers.next()??, numbers.next()??))
    }

    pub fn is_supported(self) -> bool {
        (Self(6, 9, 10, 0)..Self(6, 10, 0, 0)).contains(&self)
            || (Self(7, 0, 10, 0)..Self(7, 2, 0, 0)).contains(&self)
    }

    /// The series of a supported release.
    pub fn major(self) -> Major {
        if self.0 == 6 { Major::Six } else { Major::Seven }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_known_releases_of_imagemagick_are_supported() {
        let supported = |text| Version::parse(text).is_some_and(Version::is_supported);
        assert_eq!(Version::parse("ImageMagick 7.1.2-27 Q16-HDRI x86_64"), Some(Version(7, 1, 2, 27)));
        assert!(supported("ImageMagick 6.9.11-60 Q16 x86_64 2021-01-25"));
        assert!(supported("ImageMagick 7.1.1-44 (Beta) Q8"));
        for other in
            ["ImageMagick 6.9.9-40", "ImageMagick 7.0.9-27", "ImageMagick 8.0.0-0", "GraphicsMagick 1.3.40"]
        {
            assert!(!supported(other), "{other}");
        }
    }
}
