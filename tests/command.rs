//! The `magick-accel` command: `run`, `doctor` and `warm`.

#[path = "command/languages.rs"]
mod languages;
mod support;

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Command, Output, Stdio};
use support::hosts::{built, common_operations, hosts, logging, root, succeed, words};
use support::ways::{NO_OPENCL, opencl};
use tempfile::TempDir;

const PRELOAD: &str = "libmagick_accel_preload.so";

fn accel(arguments: &str) -> Command {
    let mut command = Command::new(built("magick-accel"));
    command.args(words(arguments));
    command
}

fn text(bytes: &[u8]) -> &str {
    std::str::from_utf8(bytes).unwrap()
}

fn printed(command: &mut Command) -> String {
    text(&succeed(command).stdout).into()
}

/// A copy of the command in `folder`, with or without its library.
fn copy_to(folder: &Path, files: &[&str]) -> Command {
    // Not `fs::copy`: another test's child could inherit the open file, and make it too busy to run.
    succeed(Command::new("cp").args(files.iter().map(|file| built(file))).arg(folder));
    Command::new(folder.join("magick-accel"))
}

/// A shell writes it, for the reason in [`copy_to`].
fn write_script(path: &Path, lines: &str) {
    let write = r#"printf '#!/bin/sh\n%s\n' "$1" >"$0"; chmod +x "$0""#;
    succeed(Command::new("sh").args(["-c", write]).arg(path).arg(lines));
}

#[test]
fn run_passes_arguments_as_they_are() {
    let output = printed(&mut accel("run printf '[%s]' --help -- '' 'a b' -V"));
    assert_eq!(output, "[--help][--][][a b][-V]");
    let unreadable = <std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(b"\xff");
    assert_eq!(succeed(accel("run printf %s").arg(unreadable)).stdout, b"\xff");
}

#[test]
fn run_passes_the_exit_status() {
    for (arguments, status) in
        [("run sh -c 'exit 42'", 42), ("run /no/such/program", 127), ("run /etc/passwd", 126)]
    {
        assert_eq!(accel(arguments).output().unwrap().status.code(), Some(status), "{arguments}");
    }
    let folder = TempDir::new().unwrap();
    let alone = copy_to(folder.path(), &["magick-accel"]).args(["run", "true"]).output().unwrap();
    assert_eq!(alone.status.code(), Some(125));
    assert!(text(&alone.stderr).contains(PRELOAD));
}

#[test]
fn run_passes_signals_both_ways() {
    let killed = accel("run sh -c 'kill -USR1 $$'").status().unwrap();
    assert_eq!(killed.signal(), Some(libc::SIGUSR1));

    let script = r#"run sh -c 'trap "exit 7" TERM; echo; while :; do sleep 0.05; done'"#;
    let mut child = accel(script).stdout(Stdio::piped()).spawn().unwrap();
    std::io::Read::read_exact(child.stdout.as_mut().unwrap(), &mut [0]).unwrap();
    succeed(Command::new("sh").arg("-c").arg(format!("kill {}", child.id())));
    assert_eq!(child.wait().unwrap().code(), Some(7));

    for setup in ["", "trap '' PIPE HUP;"] {
        let dispositions = |prefix: &str| {
            let script = format!("{setup} exec {prefix} grep -E '^Sig(Ign|Blk)' /proc/self/status");
            printed(Command::new("sh").arg("-c").arg(script).arg(built("magick-accel")))
        };
        assert_eq!(dispositions("\"$0\" run"), dispositions(""));
    }
}

#[test]
fn run_keeps_an_existing_preload_and_adds_itself_once() {
    let mut nested = accel("run");
    nested.arg(built("magick-accel")).args(words("run printenv LD_PRELOAD")).env("LD_PRELOAD", "libm.so.6");
    assert_eq!(printed(&mut nested), format!("libm.so.6:{}\n", built(PRELOAD).display()));
}

/// Checks that `client` prints the same under `accel`, with its blur and resize on the device.
fn assert_accelerates(mut accel: Command, client: &mut Command) -> String {
    accel.arg("run").arg(client.get_program()).args(client.get_args());
    accel.envs(client.get_envs().map(|(name, value)| (name, value.unwrap())));
    let ours = succeed(logging(&mut accel));
    let log = text(&ours.stderr);
    assert!(log.contains("blur ran") && log.contains("resize ran"), "{client:?}: {log}");
    assert_eq!(text(&ours.stdout), printed(client));
    text(&ours.stdout).into()
}

#[test]
fn run_works_from_a_folder_with_a_space() {
    let (folder, host) = (TempDir::with_prefix("my tools").unwrap(), &hosts()[0]);
    let mut convert = Command::new(host.path());
    convert.arg(host.inputs().join("rgb.pam")).args(words("-blur 0x3 -resize 50% -format %# info:"));
    assert_accelerates(copy_to(folder.path(), &["magick-accel", PRELOAD]), &mut convert);
}

#[test]
fn run_accelerates_php_imagick() {
    let image = hosts()[0].inputs().join("rgba.pam");
    let output = assert_accelerates(accel(""), Command::new("php").arg("tests/clients/blur.php").arg(image));
    assert!(output.starts_with("ImageMagick "), "{output}");
}

/// The preload library interposes `dlopen` for PHP's sake, and the loader must still see who called.
#[test]
fn run_leaves_a_programs_own_library_path_working() {
    let folder = TempDir::new().unwrap();
    let program = "#include <dlfcn.h>\nint main(void) { return !dlopen(\"libown.so\", RTLD_NOW); }\n";
    fs::write(folder.path().join("main.c"), program).unwrap();
    for arguments in ["-shared -fPIC -o libown.so", "-Wl,--enable-new-dtags,-rpath,$ORIGIN -o main"] {
        let arguments = words(&format!("-Wall -Wextra -Werror main.c {arguments} -ldl"));
        succeed(Command::new("cc").args(arguments).current_dir(folder.path()));
    }
    succeed(accel("run").arg(folder.path().join("main")));
}

/// The host's allocator is interposed too, and a plug-in of any name may have the host linked into it.
#[test]
fn run_leaves_a_private_plug_ins_allocator_working() {
    let folder = TempDir::new().unwrap();
    let plug_in = "void *AcquireAlignedMemory(long a, long b) { return (void *)(a * b); }
        int check(void) { return AcquireAlignedMemory(6, 7) != (void *)42; }";
    let program = "#include <dlfcn.h>
        int main(void) { return ((int (*)(void))dlsym(dlopen(\"./own.so\", RTLD_NOW), \"check\"))(); }";
    for (source, arguments) in [(plug_in, "-shared -fPIC -o own.so"), (program, "-o main")] {
        fs::write(folder.path().join("a.c"), source).unwrap();
        let arguments = words(&format!("-Wall -Wextra -Werror a.c {arguments} -ldl"));
        succeed(Command::new("cc").args(arguments).current_dir(folder.path()));
    }
    succeed(accel("run ./main").current_dir(folder.path()));
}

#[test]
fn run_accelerates_python_wand() {
    for major in [6, 7] {
        let host = hosts().iter().find(|host| host.version.0 == major).unwrap();
        let mut python = Command::new(root().join("build/wand/bin/python"));
        python.arg("tests/clients/blur.py").arg(host.inputs().join("rgba.pam"));
        if host.is7() {
            python.env("MAGICK_HOME", host.path().ancestors().nth(2).unwrap());
        } else {
            python.env("WAND_MAGICK_LIBRARY_SUFFIX", "-6.Q16");
        }
        let output = assert_accelerates(accel(""), &mut python);
        assert!(output.starts_with(&format!("ImageMagick {major}.")), "{output}");
    }
}

#[test]
fn doctor_checks_the_hosts_that_it_finds_or_is_given() {
    let mut named = accel("doctor");
    for host in hosts() {
        named.arg("--host").arg(host.path());
    }
    let report = printed(&mut named);
    assert_eq!(report.matches("gave the same pixels").count(), hosts().len(), "{report}");
    assert!(report.contains("chosen: ") && report.contains("No problems"), "{report}");

    // With no working command in the path, as on a server that has only PHP's extension.
    let folder = TempDir::new().unwrap();
    write_script(&folder.path().join("magick"), "echo a library is missing >&2; exit 1");
    let report = printed(accel("doctor").env("PATH", folder.path()));
    assert!(report.contains("magick failed (exit status: 1) a library is missing"), "{report}");
    assert!(report.contains("libMagickWand-6.Q16.so") && report.contains("gave the same pixels"), "{report}");
}

#[test]
fn doctor_gives_each_problem_a_remedy() {
    let folder = TempDir::new().unwrap();
    let (empty, open) = (folder.path().join("empty"), folder.path().join("open"));
    [&empty, &open].into_iter().for_each(|path| fs::create_dir(path).unwrap());
    fs::set_permissions(&open, fs::Permissions::from_mode(0o777)).unwrap();
    for broken in ["libOpenCL.so", "libOpenCL.so.1"] {
        fs::write(folder.path().join(broken), "").unwrap();
    }
    let sealed = folder.path().join("sealed");
    write_script(&sealed, &format!("unset LD_PRELOAD\nexec '{}' \"$@\"", hosts()[0].path().display()));

    let check = |Output { status, stdout, .. }: Output, problem: &str, remedy: &str| {
        let report = text(&stdout);
        let mut lines = report.lines().skip_while(|line| !line.contains("PROBLEM"));
        assert!(lines.next().is_some_and(|line| line.contains(problem)), "{problem}: {report}");
        assert!(lines.next().is_some_and(|line| line.contains(remedy)), "{remedy}: {report}");
        assert_eq!((status.code(), report.matches("PROBLEM").count()), (Some(1), 1), "{report}");
    };
    for (name, value, problem, remedy) in [
        ("MAGICK_ACCEL", Path::new("off"), "switched off", "MAGICK_ACCEL=auto"),
        ("LD_LIBRARY_PATH", folder.path(), "no OpenCL library", "ocl-icd-libopencl1"),
        ("OCL_ICD_VENDORS", &empty, "no OpenCL device", "OpenCL driver"),
        ("MAGICK_ACCEL_CACHE", &open, "not trusted", "chmod go-w"),
        ("MAGICK_ACCEL_CACHE", &sealed.join("below-a-file"), "cannot be written", "MAGICK_ACCEL_CACHE"),
    ] {
        check(
            accel("doctor --host").arg(hosts()[0].path()).envs([opencl()]).env(name, value).output().unwrap(),
            problem,
            remedy,
        );
    }
    check(accel("doctor --host").arg(&sealed).output().unwrap(), "cannot be intercepted", "shared libraries");
    let no_host = accel("doctor --host /bin/true").output().unwrap();
    assert!(text(&no_host.stdout).contains("gave the right pixels"), "{no_host:?}");
    check(no_host, "not ImageMagick", "--host");
}

#[test]
fn a_machine_with_no_opencl_and_no_cache_is_healthy_and_has_nothing_to_warm() {
    let bare = |arguments| {
        printed(
            accel(arguments)
                .arg(hosts()[0].path())
                .envs(NO_OPENCL)
                .env("MAGICK_ACCEL_CACHE", "/dev/null/none"),
        )
    };
    let report = bare("doctor --host");
    assert!(
        report.contains("ran on the built-in device, and gave the same pixels") && !report.contains("warm"),
        "{report}"
    );
    assert!(bare("warm --host").contains("nothing to compile"));
    assert!(printed(accel("warm").env("OCL_ICD_VENDORS", "pocl.icd")).contains("nothing to compile"));
}

/// The exit status of `doctor --json`, and its findings at one level.
fn findings(doctor: &mut Command, level: &str) -> (Option<i32>, Vec<serde_json::Value>) {
    let output = doctor.output().unwrap();
    let report: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
    assert!(report["healthy"] == output.status.success() && report["build"] == wire::BUILD, "{report}");
    let all = report["findings"].as_array().unwrap();
    (output.status.code(), all.iter().filter(|finding| finding["level"] == level).cloned().collect())
}

#[test]
fn doctor_checks_the_builtin_device_and_the_codecs_and_counts_none_of_it() {
    let (cache, host) =
        (TempDir::new().unwrap(), hosts().iter().find(|host| host.has_turbo()).unwrap().path());
    let mut doctor = accel("doctor --json --host");
    doctor
        .arg(&host)
        .envs(NO_OPENCL)
        .env("MAGICK_ACCEL_CACHE", cache.path())
        .env("MAGICK_ACCEL_SKIP", "png-read");
    let (code, passed) = findings(&mut doctor, "ok");
    let names = ["blur", "blur", "jpeg-write", "jpeg-read", "png-write", "png-read", "quantize"];
    assert_eq!((code, passed.len()), (Some(0), names.len()), "{passed:?}");
    for (finding, name) in passed.iter().zip(names) {
        assert!(finding["text"].as_str().unwrap().contains(&format!("{name} ran")), "{finding}");
    }
    assert!(passed[0]["section"] == "devices" && passed[2]["host"] == host.to_str().unwrap(), "{passed:?}");
    assert!(printed(accel("stats").env("MAGICK_ACCEL_CACHE", cache.path())).starts_with("No call"));
}

#[test]
fn doctor_finds_a_codec_that_gives_other_bytes() {
    let folder = TempDir::new().unwrap();
    let faulty = folder.path().join("magick");
    let fault = r#"case "$MAGICK_ACCEL $*" in always*png:-) echo more; esac"#;
    write_script(&faulty, &format!("{fault}\nexec '{}' \"$@\"", hosts()[0].path().display()));
    let (code, problems) = findings(accel("doctor --json --host").arg(faulty).envs(NO_OPENCL), "problem");
    assert_eq!((code, problems.len()), (Some(1), 1), "{problems:?}");
    assert!(problems[0]["remedy"].as_str().unwrap().contains("MAGICK_ACCEL_SKIP=png-write"), "{problems:?}");
}

#[test]
fn doctor_notes_limits_that_send_photos_to_disk() {
    let host = hosts().iter().find(|host| host.is7()).unwrap();
    let report = |memory, map| {
        let limits = [("MAGICK_MEMORY_LIMIT", memory), ("MAGICK_MAP_LIMIT", map)];
        printed(accel("doctor --host").arg(host.path()).envs(limits))
    };
    let low = report("256MiB", "512MiB");
    let megapixels = if low.contains("Q16-HDRI") { 17 } else { 34 };
    assert!(low.contains(&format!("about {megapixels} megapixels")) && low.contains("policy.xml"), "{low}");
    assert!(!report("4GiB", "8GiB").contains("megapixels"));
}

fn programs(cache: &Path) -> usize {
    let names = fs::read_dir(cache).unwrap().map(|entry| entry.unwrap().file_name());
    names.filter(|name| name.to_string_lossy().ends_with(".bin")).count()
}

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
    let warmed = programs(cache.path());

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
    assert_eq!(programs(cache.path()), warmed);
}

#[test]
fn warm_takes_a_choice_of_operations_and_pixel_formats() {
    let cache = TempDir::new().unwrap();
    succeed(accel("warm blur --pixels u16x4").envs([opencl()]).env("MAGICK_ACCEL_CACHE", cache.path()));
    // The other program is the self-check's.
    assert_eq!(programs(cache.path()), 2);
    succeed(
        accel("warm convolve-rectangle --pixels u8x1")
            .envs([opencl()])
            .env("MAGICK_ACCEL_CACHE", cache.path()),
    );
    assert_eq!(programs(cache.path()), 3);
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
        assert_eq!((warm.output().unwrap().status.code(), programs(cache.path())), (Some(status), 2));
    }
}

#[test]
fn sudo_make_install_refuses_an_old_build() {
    let folder = TempDir::new().unwrap();
    let (release, source) = (folder.path().join("release"), folder.path().join("a source.rs"));
    fs::create_dir(&release).unwrap();
    fs::write(&source, "").unwrap();
    let list = format!("product: /no/such/build.rs {}\n", source.display().to_string().replace(' ', "\\ "));
    for name in
        ["magick-accel", "libmagick_accel.so", "libmagick_accel.a", "libmagick_accel_profiler.so", PRELOAD]
    {
        fs::write(release.join(name), "").unwrap();
        fs::write(release.join(name).with_extension("d"), &list).unwrap();
    }
    let mut make = Command::new("make");
    make.arg("install").current_dir(root()).env_remove("MAKEFLAGS").env("SUDO_USER", "someone");
    make.env("CARGO_TARGET_DIR", folder.path()).env("DESTDIR", folder.path().join("staged"));
    succeed(&mut make);
    succeed(Command::new("touch").args(["-d", "1 minute"]).arg(source));
    let old = make.output().unwrap();
    assert!(!old.status.success() && text(&old.stderr).contains("run make first"), "{old:?}");
}
