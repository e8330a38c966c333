//! `magick-accel run`.

use crate::support::hosts::{built, hosts, logging, printed, root, succeed, words};
use crate::{PRELOAD, accel, copy_to, text};
use std::fs;
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Stdio};
use tempfile::TempDir;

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
