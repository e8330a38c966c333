//! Programs that load ImageMagick privately, and the ways in which our own libraries are found.

use crate::job::{Report, profile, text};
use crate::support::hosts::{built, host, hosts, root, succeed, words};
use std::fs;
use std::process::Command;
use tempfile::TempDir;

/// Checks the profile of a client that blurs and resizes, and that it prints the same as without us.
fn assert_profiles(client: &mut Command) {
    let mut command = profile("--json");
    command.arg(client.get_program()).args(client.get_args());
    let output = succeed(command.envs(client.get_envs().map(|(name, value)| (name, value.unwrap()))));
    assert_eq!(text(&output.stdout), text(&succeed(client).stdout));
    let report = Report::at_end_of(&output);
    let categories = ["Read", "Blur", "Resize", "Signature"].map(|name| &report.row(name)["category"]);
    assert_eq!(categories, ["read", "ran", "ran", "not_covered"]);
}

#[test]
fn php_imagick() {
    assert_profiles(
        Command::new("php").arg("tests/clients/blur.php").arg(hosts()[0].inputs().join("rgba.pam")),
    );
}

#[test]
fn python_wand() {
    for host in [host(6), host(7)] {
        let mut python = Command::new(root().join("build/wand/bin/python"));
        python.arg("tests/clients/blur.py").arg(host.inputs().join("rgba.pam"));
        match host.is7() {
            true => python.env("MAGICK_HOME", host.path().ancestors().nth(2).unwrap()),
            false => python.env("WAND_MAGICK_LIBRARY_SUFFIX", "-6.Q16"),
        };
        assert_profiles(&mut python);
    }
}

#[test]
fn each_private_plug_in_reaches_its_own_function_of_a_timed_name() {
    let folder = TempDir::new().unwrap();
    let plug_in = "#include <errno.h>
        double ReadImage(long a, double b) { errno = OWN; return a * b + OWN; }
        int check(void) { return ReadImage(6, 0.25) != 1.5 + OWN || errno != OWN; }";
    let program = r#"#include <dlfcn.h>
        static int check(const char *path) { return ((int (*)(void))dlsym(dlopen(path, RTLD_NOW), "check"))(); }
        int main(void) { return check("./1.so") || check("./2.so") || check("./1.so"); }"#;
    for (source, arguments) in [
        (plug_in, "-shared -fPIC -DOWN=1 -o 1.so"),
        (plug_in, "-shared -fPIC -DOWN=2 -o 2.so"),
        (program, "-o main"),
    ] {
        fs::write(folder.path().join("a.c"), source).unwrap();
        let arguments = words(&format!("-Wall -Wextra -Werror a.c {arguments} -ldl"));
        succeed(Command::new("cc").args(arguments).current_dir(&folder));
    }
    assert_eq!(Report::of(profile("--json ./main").current_dir(&folder)).row("Read")["calls"], 3);
}

/// Processors differ in how they return a struct, and in how many arguments they keep in registers.
#[test]
fn any_arguments_results_and_exceptions_pass_through_both_libraries() {
    let folder = TempDir::new().unwrap();
    let library = r#"extern "C" {
        struct Box { long sides[4]; };
        struct Floats { float a, b, c, d; };
        Box GetImageBoundingBox(long a, long b) { return {{a, b, a + b, a * b}}; }
        long ExportImagePixels(long a, long b, long c, long d, long e, long f, long g, long h, long i, long j, long k) {
            return a + b + c + d + e + f + g + h + 100 * i + 1000 * j + 10000 * k;
        }
        long TintImage(void *, Floats floats) { return floats.a + 10 * floats.b + 100 * floats.c + 1000 * floats.d; }
        void WriteImage() { throw 7; }
        struct Wide { long double a, b, c, d; };
        long ColorizeImage(void *, const char *, Wide wide, long last) {
            return wide.a == 1.1L && wide.d == 4.4L && last == 5;
        }
        int check() {
            try { WriteImage(); return 1; } catch (int) {}
            if (GetImageBoundingBox(3, 5).sides[3] != 15) return 2;
            if (ExportImagePixels(1, 2, 3, 4, 5, 6, 7, 8, 1, 2, 3) != 32136) return 3;
            if (TintImage(0, {1, 2, 3, 4}) != 4321) return 4;
            return ColorizeImage(0, "", {1.1L, 2.2L, 3.3L, 4.4L}, 5) == 1 ? 0 : 5;
        }
    }"#;
    let program = r#"extern "C" int check(); int main() { return check(); }"#;
    for (source, arguments) in [(library, "-shared -fPIC -o libown.so"), (program, "./libown.so -o main")] {
        fs::write(folder.path().join("a.cpp"), source).unwrap();
        let arguments = words(&format!("-Wall -Wextra -Werror a.cpp {arguments}"));
        succeed(Command::new("g++").args(arguments).current_dir(&folder));
    }
    let report = Report::of(profile("--json ./main").current_dir(&folder));
    assert_eq!(report.functions(), ["Colorize", "Export", "Get", "Tint", "Write"]);
}

#[test]
fn the_profiler_goes_just_ahead_of_a_preload_library_that_is_there_already() {
    let [preload, profiler] = ["preload", "profiler"]
        .map(|name| built(&format!("libmagick_accel_{name}.so")).display().to_string());
    let output = succeed(profile("printenv LD_PRELOAD").env("LD_PRELOAD", format!("libm.so.6 {preload}")));
    assert_eq!(text(&output.stdout), format!("libm.so.6:{profiler}:{preload}\n"));
}

#[test]
fn an_installation_has_the_profiler_and_only_profile_needs_it() {
    let (prefix, host) = (TempDir::with_prefix("my tools").unwrap(), &hosts()[0]);
    let mut install = Command::new("packaging/install");
    install.arg("from").arg(built("magick-accel").parent().unwrap()).env_remove("DESTDIR");
    succeed(install.env("PREFIX", prefix.path()).env("LIBDIR", prefix.path().join("lib")));
    let installed = |action: &str| {
        let mut command = Command::new(prefix.path().join("bin/magick-accel"));
        command.args(words(action)).arg(host.path()).args(words("rgb.pam -flip null:"));
        command.current_dir(host.inputs()).env("MAGICK_ACCEL", "always").env_remove("LD_LIBRARY_PATH");
        command.output().unwrap()
    };
    assert_eq!(Report::at_end_of(&installed("profile --json")).row("Flip")["category"], "ran");

    fs::remove_file(prefix.path().join("lib/libmagick_accel_profiler.so")).unwrap();
    assert_eq!(installed("profile").status.code(), Some(125));
    assert!(installed("run").status.success());
}
