//! The section "Hosts": whether each ImageMagick is supported, gives the same pixels with us, and has limits that matter.

use super::findings::{Doctor, FAILING_DRIVER, OTHER_DEVICE};
use crate::hosts::{Found, Host, Printed, Through};
use crate::resources::Resources;
use base::settings;

/// Prints the samples of a blurred image as text. A device without doubles can blur an opaque one.
const CHECK: &str =
    "-size 97x61 gradient:red-blue -swirl 200 -alpha off -blur 0x2 -depth 16 -compress none ppm:-";

/// Limits that leave room for more megapixels than this get no note.
const LARGE_PHOTO: f64 = 100.0;

impl Doctor {
    /// Checks each host, and returns whether any is supported.
    pub(super) fn hosts(&mut self, Found { hosts, failures }: &Found, can_check: bool) -> bool {
        for failure in failures {
            let remedy = "repair or remove it, or name one that works with --host";
            if hosts.is_empty() { self.problem(failure, remedy) } else { self.note(failure, remedy) }
        }
        if hosts.is_empty() && failures.is_empty() {
            let remedy =
                "if you need it, install it (Debian: apt install imagemagick), or name it with --host";
            self.note("no ImageMagick was found, so only the pixel API can be used", remedy);
        }
        for host in hosts {
            self.info(format!("{}, {}", host.name, host.path.display()));
            self.host = Some(host.path.display().to_string());
            self.check_host(host, can_check);
            self.host = None;
        }
        hosts.iter().any(Host::is_supported)
    }

    fn check_host(&mut self, host: &Host, can_check: bool) {
        if !host.is_supported() {
            let remedy = "use ImageMagick 6 from 6.9.10, or 7 from 7.0.10, built as Q8 or Q16";
            return self.problem("this host is not supported, and runs as it would without us", remedy);
        }
        let problems = self.problems();
        if !can_check {
            self.info("parity check: not run");
        } else if let Err(problem) = self.parity(host) {
            self.problem(
                problem,
                "check that it works without magick-accel, and that its policy allows `gradient:`",
            );
        } else if self.problems() == problems {
            self.codecs(host);
        }
        self.limits(host);
    }

    /// Blurs an image with and without us, and compares the results. Fails only if the host cannot run the command.
    fn parity(&mut self, host: &Host) -> Result<(), String> {
        let (theirs, socket) = (host.plain(CHECK)?, self.server.clone());
        let driver = self.device.as_ref().map(|device| Through::Driver(device.index));
        for through in
            [Some(Through::Builtin), socket.as_deref().map(Through::Server).or(driver)].into_iter().flatten()
        {
            let problems = self.problems();
            self.judge(&host.accelerated(CHECK, through)?, &theirs);
            if self.problems() > problems {
                break;
            }
        }
        Ok(())
    }

    fn judge(&mut self, ours: &Printed, theirs: &Printed) {
        for failure in ours.log.iter().filter(|line| line.starts_with("driver ")) {
            self.note(format!("inside this host, {failure}"), FAILING_DRIVER);
        }
        match ours.log.iter().find(|line| line.starts_with("blur ")) {
            None => self.problem(
                "its calls cannot be intercepted: it is static, linked with -Bsymbolic, or sandboxed",
                "use a build with ordinary shared libraries, or build it with our module (see the docs)",
            ),
            Some(line) if line.contains(" does not load: ") => self.problem(line, FAILING_DRIVER),
            Some(line) if line.contains("double precision") || line.contains("the server has no GPU") => {
                self.info(format!("parity check: {line}"))
            }
            Some(line) if !line.starts_with("blur ran") => {
                self.problem(line, "update the driver, or choose another device with MAGICK_ACCEL_DEVICE");
            }
            Some(line) => match steps_apart(&ours.text(), &theirs.text()) {
                Some(0) => {
                    self.passed(format!("parity check: a blur ran {}, and gave the same pixels", place(line)))
                }
                Some(1) if line.contains(", fast,") => {
                    self.passed(format!(
                        "parity check: a blur ran {} in fast precision, and was within a step",
                        place(line)
                    ));
                }
                _ => self.problem("the device gave different pixels", OTHER_DEVICE),
            },
        }
    }

    fn limits(&mut self, host: &Host) {
        let may_compile = self.device.is_some() && self.server.is_none();
        let resources =
            Resources(host.plain("-list resource").map(|printed| printed.text()).unwrap_or_default());
        if let Some(time) =
            resources.text("Time").filter(|_| may_compile && settings::get().device.names_opencl())
        {
            let what = format!("it has a time limit ({time}), so `auto` starts no driver in it");
            self.note(what, "start `magick-accel serve`, which has the driver in a process of its own");
        }
        let megapixels = resources.megapixels(host.pixel_bytes());
        if megapixels < LARGE_PHOTO {
            let [memory, map, area] =
                ["Memory", "Map", "Area"].map(|name| resources.text(name).unwrap_or("unlimited"));
            self.note(
                format!(
                    "images over about {megapixels:.0} megapixels go to a disk cache, where they gain less \
                 (memory {memory}, map {map}, area {area})"
                ),
                "raise those limits in its policy.xml, which `-list policy` names",
            );
        }
    }
}

/// Where a line of the log says that its call ran, as in "on NVIDIA H100 via server".
fn place(line: &str) -> &str {
    line.trim_start_matches("blur ran ").rsplit_once(" (").map_or("", |parts| parts.0)
}

/// How many steps apart the samples of two plain PPM files are, at most.
fn steps_apart(ours: &str, theirs: &str) -> Option<u32> {
    let numbers = |text: &str| {
        text.strip_prefix("P3")?
            .split_whitespace()
            .map(|word| word.parse().ok())
            .collect::<Option<Vec<u32>>>()
    };
    let (ours, theirs) = (numbers(ours)?, numbers(theirs)?);
    ours.iter().zip(&theirs).map(|(a, b)| a.abs_diff(*b)).max().filter(|_| ours.len() == theirs.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_imagemagick_is_no_problem_but_only_a_broken_one_is() {
        let mut doctor = Doctor::default();
        assert_eq!((doctor.hosts(&Found::default(), true), doctor.problems()), (false, 0));
        let broken = Found { hosts: Vec::new(), failures: vec!["convert failed".into()] };
        assert_eq!((doctor.hosts(&broken, true), doctor.problems()), (false, 1));
    }
}
