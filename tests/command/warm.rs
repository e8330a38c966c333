//! `magick-accel warm`.

use crate::support::cache::programs;
use crate::support::hosts::{common_operations, hosts, printed, succeed, words};
use crate::support::ways::opencl;
use crate::{accel, text, write_script};
use tempfile::TempDir;

#[test]
#[ignore = "slow: it tests a driver"]
fn after_warm_no_ordinary_call_compiles() {
    let (cache, host) = (TempDir::new().unwrap(), &hosts()[0]);
    let on_host = |action| {
        printed(
            accel(action)
                .envs([opencl()])
                .arg("--host")
                .arg(host.path())
                .env("MAGICK_ACCEL_CACHE", cache.path()),
        )
    };
    assert!(on_host("doctor").contains("magick-accel warm"));
    on_host("warm");
    assert!(!on_host("doctor").contains("magick-accel warm"));
    let warmed = programs(cache.path()).len();

    let cases = [
        "-blur 0x8 -resize 50%",
        "-thumbnail 60x50 -sharpen 0x0.4",
        "-filter Triangle -resize 10% -unsharp 0.25x0.08+8.3+0.045",
        "-edge 1 -brightness-contrast 10x20 -modulate 100,50 -contrast-stretch 1%",
        "logo.pam -gravity southeast -composite",
    ];
    let mut command = host.preloaded();
    command.envs([opencl()]).env("MAGICK_ACCEL_CACHE", cache.path()).arg("-respect-parentheses");
    for case in cases
        .into_iter()
        .chain(common_operations().flat_map(|operation| operation.samples).map(|sample| sample.options))
    {
        command.args(words(&format!("( rgb.pam {case} ) ( rgba.pam {case} )")));
    }
    let log = succeed(command.arg("null:")).stderr;
    for operation in common_operations().filter(|operation| !operation.samples.is_empty()) {
        let name = host.log_name(operation.name);
        assert!(text(&log).contains(&format!(": {name} ran")), "{name}: {}", text(&log));
    }
    assert_eq!(programs(cache.path()).len(), warmed);
}

#[test]
fn warm_takes_a_choice_of_operations_and_pixel_formats() {
    let cache = TempDir::new().unwrap();
    succeed(accel("warm blur --pixels u16x4").envs([opencl()]).env("MAGICK_ACCEL_CACHE", cache.path()));
    // The other program is the self-check's.
    assert_eq!(programs(cache.path()).len(), 2);
    succeed(
        accel("warm convolve-rectangle --pixels u8x1")
            .envs([opencl()])
            .env("MAGICK_ACCEL_CACHE", cache.path()),
    );
    assert_eq!(programs(cache.path()).len(), 3);
    for wrong in ["warm smudge", "warm --pixels u8x9", "warm --pixels rgb"] {
        assert_eq!(accel(wrong).output().unwrap().status.code(), Some(2), "{wrong}");
    }
    let no_cache =
        accel("warm").envs([opencl()]).env("MAGICK_ACCEL_CACHE", "/dev/null/cache").output().unwrap();
    assert!(!no_cache.status.success() && text(&no_cache.stderr).contains("cache folder"));
}

#[test]
fn warm_drops_the_time_limit_and_tries_again_while_the_cache_grows() {
    // A host that is cut short after each of two programs.
    let script = r#"[ "$1" = -version ] && exec echo Version: ImageMagick 7.1.1-43 Q16
        [ -z "$MAGICK_TIME_LIMIT" ] || exit 1
        for program in "$MAGICK_ACCEL_CACHE/1.bin" "$MAGICK_ACCEL_CACHE/2.bin"; do
            [ -e "$program" ] || { : >"$program"; exit 1; }
        done
        echo magick-accel: despeckle ran here >&2"#;
    for (ending, status) in [("exit 0", 0), ("exit 1", 1)] {
        let cache = TempDir::new().unwrap();
        let host = cache.path().join("magick");
        write_script(&host, &format!("{script}\n{ending}"));
        let mut warm = accel("warm despeckle --host");
        warm.envs([opencl()]).arg(host).env("MAGICK_ACCEL_CACHE", cache.path()).env("MAGICK_TIME_LIMIT", "1");
        assert_eq!((warm.output().unwrap().status.code(), programs(cache.path()).len()), (Some(status), 2));
    }
}
