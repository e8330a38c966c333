//! Seeded fuzzing of the text that comes from outside.

use base::release::Version;
use base::settings::Settings;
use fastrand::Rng;
use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;

/// A seed, after a few random edits.
fn mutated(random: &mut Rng, seeds: &[&str]) -> Vec<u8> {
    const PIECES: [&str; 12] =
        [" ", "-", ".", "0", "99999999999999999999", "e308", "nan", "inf", "é", "İ", "\n", "gib"];
    let mut text = seeds[random.usize(..seeds.len())].as_bytes().to_vec();
    for _ in 0..random.usize(..4) {
        let start = random.usize(..=text.len());
        let end = text.len().min(start + random.usize(..3));
        let piece = match random.u8(..3) {
            0 => Vec::new(),
            1 => vec![random.u8(1..)],
            _ => PIECES[random.usize(..PIECES.len())].into(),
        };
        text.splice(start..end, piece);
    }
    text
}

#[test]
fn any_setting_is_understood_or_named_in_one_line() {
    let variables: [(&str, &[&str]); 11] = [
        ("MAGICK_ACCEL", &["auto", "Always", "off"]),
        ("MAGICK_ACCEL_DEVICE", &["gpu", "1", "H100"]),
        ("MAGICK_OCL_DEVICE", &["GPU", "true"]),
        ("MAGICK_ACCEL_PRECISION", &["fast"]),
        ("MAGICK_ACCEL_LOG", &["1", "yes"]),
        ("MAGICK_ACCEL_SCHEDULE", &["cpu"]),
        ("MAGICK_ACCEL_MEMORY", &["64 MiB", "17179869184g", "0"]),
        ("MAGICK_ACCEL_TIMEOUT", &["1.5", "1e6", "0"]),
        ("MAGICK_ACCEL_CACHE", &["/a/b", "c", ""]),
        ("MAGICK_ACCEL_SERVER", &["auto", "Off", "/run/a/socket", "~/b"]),
        ("MAGICK_ACCEL_PAGES", &["on", "0"]),
    ];
    let (mut random, defaults) = (Rng::with_seed(1), Settings::read(|_| None).0);
    let (mut refused, mut changed) = (0, 0);
    for _ in 0..30_000 {
        let (name, seeds) = variables[random.usize(..variables.len())];
        let value = OsString::from_vec(mutated(&mut random, seeds));
        let (settings, complaints) = Settings::read(|asked| (asked == name).then(|| value.clone()));
        assert!(complaints.len() <= 1, "{name}={value:?}");
        if let Some(complaint) = complaints.first() {
            assert!(complaint.starts_with(name) && !complaint.contains('\n'), "{complaint}");
            assert_eq!(settings, defaults, "{name}={value:?}");
        }
        assert!(settings.memory != Some(0) && !settings.timeout.is_zero(), "{name}={value:?}");
        assert!(settings.cache.as_ref().is_none_or(|path| path.is_absolute()), "{value:?}");
        refused += complaints.len();
        changed += usize::from(settings != defaults);
    }
    assert!(refused > 1000 && changed > 1000);
}

#[test]
fn a_version_is_supported_only_if_it_reads_as_a_known_release() {
    let seeds = ["ImageMagick 7.1.2-27 Q16-HDRI", "ImageMagick 6.9.11-60 Q16", "GraphicsMagick 1.3.40"];
    let mut random = Rng::with_seed(2);
    let mut supported = 0;
    for _ in 0..30_000 {
        let text = String::from_utf8_lossy(&mutated(&mut random, &seeds)).into_owned();
        if Version::parse(&text).is_some_and(Version::is_supported) {
            let release = text.strip_prefix("ImageMagick ").unwrap().trim_start_matches(['+', '0']);
            assert!(release.starts_with(['6', '7']) && release[1..].starts_with(['.', '-']), "{text:?}");
            supported += 1;
        }
    }
    assert!(supported > 1000);
}
