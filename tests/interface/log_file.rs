//! `MAGICK_ACCEL_LOG` with the path of a file.

use crate::job::{User, errors};
use crate::support::hosts::succeed;
use std::collections::BTreeSet;
use std::fs;

#[test]
fn processes_append_whole_lines_with_the_time_and_their_number() {
    let user = User::new();
    fs::write(user.file("accel.log"), "earlier\n").unwrap();
    let crowd =
        r#"cd /; for i in $(seq 8); do "$CONVERT" "$IMAGE" -flop -flop -flop null: & echo $!; done; wait"#;
    let output = succeed(user.script(crowd).env("MAGICK_ACCEL_LOG", "accel.log"));
    assert_eq!(errors(&output), "");

    let log = fs::read_to_string(user.file("accel.log")).unwrap();
    let lines: Vec<_> = log.strip_prefix("earlier\n").unwrap().lines().collect();
    let process_of = |line: &&str| {
        let (time, rest) = line.split_once(' ').unwrap();
        assert_eq!(time.replace(char::is_numeric, "0"), "0000-00-00T00:00:00.000Z");
        let (process, rest) = rest.strip_prefix("convert").unwrap().split_once("] ").unwrap();
        assert!(rest.starts_with("magick-accel: flop ran on ") && rest.ends_with(" ms)"), "{line}");
        process.split_once('[').unwrap().1.to_owned()
    };
    let started: BTreeSet<_> = String::from_utf8_lossy(&output.stdout).lines().map(String::from).collect();
    assert_eq!((lines.len(), lines.iter().map(process_of).collect()), (24, started));
}

#[test]
fn a_log_that_cannot_be_written_is_named_once_and_the_job_goes_on() {
    let user = User::new();
    let job = r#""$CONVERT" "$IMAGE" -flop -flop null:"#;
    for (before, path) in
        [("", "no/folder"), ("mkfifo a.pipe;", "a.pipe"), ("ulimit -f 0;", "a.log"), ("", "/dev/full")]
    {
        let output = succeed(user.script(&format!("{before} {job}")).env("MAGICK_ACCEL_LOG", path));
        let said = errors(&output);
        assert!(
            said.lines().count() == 1 && said.contains("cannot write to") && said.contains(path),
            "{said}"
        );
    }
}

#[test]
fn a_warning_reaches_the_file_too() {
    let user = User::new();
    succeed(
        user.convert("-flop null:").env("MAGICK_ACCEL_LOG", "~/a.log").env("MAGICK_ACCEL_MEMORY", "plenty"),
    );
    assert_eq!(fs::read_to_string(user.file("a.log")).unwrap().matches("MAGICK_ACCEL_MEMORY=").count(), 1);
}

#[test]
fn standard_error_by_its_path_gets_each_line_once_and_in_order() {
    let user = User::new();
    let mut job = user
        .script(r#"exec 2>errors; MAGICK_ACCEL_MEMORY=plenty "$CONVERT" "$IMAGE" -flop null:; echo end >&2"#);
    succeed(job.env("MAGICK_ACCEL_LOG", "/dev/stderr"));
    let said = fs::read_to_string(user.file("errors")).unwrap();
    let lines: Vec<_> = said.lines().collect();
    assert!(lines.len() == 3 && lines[0].contains("plenty") && lines[2] == "end", "{said}");
    assert!(
        lines[1].starts_with(char::is_numeric) && lines[1].contains("] magick-accel: flop ran"),
        "{said}"
    );
}
