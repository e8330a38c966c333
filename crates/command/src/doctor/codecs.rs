//! The part of the section "Hosts" that has a host read and write files, with and without us.

use super::findings::Doctor;
use crate::hosts::{Host, Printed, Through};
use host::names::{JPEG_READ, JPEG_WRITE, PNG_READ, PNG_WRITE, QUANTIZE};
use std::io::Write;

const PICTURE: &str = "-size 97x61 gradient:red-blue -swirl 200 -alpha off -depth 8";

/// The operations that write and read each format, and the options that write it. A PNG would otherwise hold the time.
const FORMATS: [(&str, Option<&str>, &str); 3] = [
    (JPEG_WRITE, Some(JPEG_READ), "jpeg:-"),
    (PNG_WRITE, Some(PNG_READ), "-define png:exclude-chunks=date,time png:-"),
    (QUANTIZE, None, "-colors 16 gif:-"),
];

const READ: &str = "- -depth 16 rgb:-";

impl Doctor {
    pub(super) fn codecs(&mut self, host: &Host) {
        for (writer, reader, options) in FORMATS {
            let written = self.codec(host, writer, &format!("{PICTURE} {options}"), &[]);
            if let Some((reader, file)) = reader.zip(written) {
                self.codec(host, reader, READ, &file);
            }
        }
    }

    /// Checks one operation, and returns what the host prints without us.
    fn codec(&mut self, host: &Host, name: &str, arguments: &str, input: &[u8]) -> Option<Vec<u8>> {
        let fed = |run: &dyn Fn(&Host) -> Result<Printed, String>| {
            let mut file =
                tempfile::NamedTempFile::new().map_err(|error| format!("no temporary file: {error}"))?;
            file.write_all(input).map_err(|error| format!("no temporary file: {error}"))?;
            run(&host.with_input(file.path()))
        };
        let theirs = match fed(&|host| host.plain(arguments)) {
            Ok(theirs) => theirs,
            Err(failure) => {
                self.info(format!("codec check: {name} was not tried, since without us {failure}"));
                return None;
            }
        };
        self.judge_codec(name, fed(&|host| host.accelerated(arguments, Through::Builtin)), &theirs);
        Some(theirs.output)
    }

    fn judge_codec(&mut self, name: &str, ours: Result<Printed, String>, theirs: &Printed) {
        let skip = format!("set MAGICK_ACCEL_SKIP={name}, and report this");
        let ours = match ours {
            Ok(ours) if ours.output == theirs.output => ours,
            Ok(_) => {
                return self.problem(format!("{name} gave other bytes than ImageMagick's own code"), skip);
            }
            Err(failure) => return self.problem(format!("with {name}, {failure}"), skip),
        };
        let said = |word: &str| ours.log.iter().find(|line| line.starts_with(&format!("{name} {word}")));
        match (said("ran"), said("declined")) {
            (Some(_), _) => self.passed(format!("codec check: {name} ran, and gave the same bytes")),
            (None, Some(line)) => {
                self.note(line, "none is needed: ImageMagick does this itself, at its usual speed")
            }
            (None, None) => self.note(
                format!("{name} is never reached: this build lacks the format, or has its library linked in"),
                "none is needed. A build with ordinary shared libraries would gain more",
            ),
        }
    }
}
