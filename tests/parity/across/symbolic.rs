//! In a host that is linked with `-Bsymbolic`, one MagickCore function calls another without passing our hooks. So the
//! outer functions, such as that of `-thumbnail`, must reach us themselves.

use crate::support::hosts::{Host, host, hosts, succeed, words};
use crate::support::parity::Suite;
use std::path::Path;
use std::process::Command;

/// Copies the host's MagickCore into `folder`, and makes its calls of its own functions bypass any hook.
///
/// That takes one entry of the dynamic section: a count of relocations, which is only a hint, becomes `DT_SYMBOLIC`.
pub fn make_symbolic(host: &Host, folder: &Path) {
    const RELACOUNT: u64 = 0x6fff_fff9;
    const SYMBOLIC: u64 = 16;
    let needs = String::from_utf8(succeed(Command::new("ldd").arg(host.path())).stdout).unwrap();
    let line = needs.lines().find(|line| line.contains("libMagickCore")).unwrap();
    let [name, _, path, ..] = line.split_whitespace().collect::<Vec<_>>()[..] else { panic!("{line}") };
    let sections = succeed(Command::new("readelf").args(["-d", path])).stdout;
    let sections = String::from_utf8(sections).unwrap();
    let start = sections.split_once("offset 0x").unwrap().1.split(' ').next().unwrap();
    let mut library = std::fs::read(path).unwrap();
    let mut entries = library[usize::from_str_radix(start, 16).unwrap()..].chunks_mut(16);
    let entry = entries.find(|entry| entry[..8] == RELACOUNT.to_le_bytes()).unwrap();
    entry[..8].copy_from_slice(&SYMBOLIC.to_le_bytes());
    std::fs::write(folder.join(name), library).unwrap();
}

#[test]
fn outer_functions_reach_us_on_a_host_that_is_linked_with_bsymbolic() {
    // A rebuilt host has no hooks.
    if hosts().iter().all(|host| host.rebuilt) {
        return;
    }
    let (folder, host) = (tempfile::tempdir().unwrap(), host(6));
    make_symbolic(host, folder.path());
    // The host's emboss equalizes through an inner call, which only an ordinary host shows us.
    let equalizes = |variables: &[(&str, &Path)]| {
        let mut command = host.preloaded();
        command
            .envs(variables.iter().copied())
            .args(words("logo.pam -virtual-pixel dither -emboss 0x1 null:"));
        String::from_utf8(succeed(&mut command).stderr).unwrap().contains("equalize ran")
    };
    assert!(equalizes(&[]) && !equalizes(&[("LD_LIBRARY_PATH", folder.path())]));
    let cases = [
        "rgb.pam -thumbnail 60x50!",
        "logo.pam -shadow 60x3+10+15",
        "rgb.pam -normalize",
        "rgb.pam -brightness-contrast 10x20",
        "rgb.pam -rotate 90",
        "rgb.pam -rotate 2.5",
        "rgb.pam -orient RightTop -auto-orient",
        "gray.pam -deskew 40%",
    ];
    Suite::mixed(cases)
        .only(|other| other.name == crate::support::hosts::host(6).name)
        .env("LD_LIBRARY_PATH", folder.path())
        .assert_exact();
}
