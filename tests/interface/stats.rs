//! `magick-accel stats`, and the counting behind it.

use crate::job::{User, errors};
use crate::support::cache;
use crate::support::hosts::{printed, root, succeed, words};
use crate::support::server::eventually;
use crate::support::ways::opencl;
use serde_json::json;
use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::{Child, ChildStdout, Command, Stdio};

const COUNTS: &str = ".cache/magick-accel/counts.1";

fn flops(user: &User) -> u64 {
    user.stats()["operations"]["flop"]["ran"].as_u64().unwrap_or(0)
}

/// A process that lives on, and makes calls when it is told to.
struct Worker(Child, BufReader<ChildStdout>);

impl Worker {
    fn of(user: &User) -> Self {
        let mut php = user.accel("run php");
        php.arg(root().join("tests/clients/calls.php")).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut child = php.spawn().unwrap();
        let answers = BufReader::new(child.stdout.take().unwrap());
        Self(child, answers)
    }

    fn tell(&mut self, order: &str) {
        writeln!(self.0.stdin.as_mut().unwrap(), "{order}").unwrap();
        let mut answer = String::new();
        self.1.read_line(&mut answer).unwrap();
        assert_eq!(answer, "done\n", "{:?}", self.0.try_wait());
    }

    fn end(mut self) {
        assert!(self.0.wait().unwrap().success());
    }
}

#[test]
fn calls_are_shown_by_operation_place_and_reason_in_each_form() {
    let user = User::new();
    assert!(printed(&mut user.accel("stats")).starts_with("No call has been counted in /"));
    succeed(&mut user.convert("-blur 0x20 -blur 0x1 -write secret.jpg secret.png"));
    succeed(user.convert("-function Polynomial 1,0 null:").envs([opencl()]).env("POCL_KERNEL_CACHE", "0"));
    succeed(&mut user.convert("-virtual-pixel random -rotational-blur 5 -rotational-blur 5 null:"));

    let stats = user.stats();
    let (operations, total) = (&stats["operations"], &stats["total"]);
    assert_eq!(
        operations["blur"]["ran_on"],
        json!({"builtin": 2, "server": 0, "opencl": 0, "none": 0}),
        "{stats}"
    );
    assert_eq!(operations["function"]["ran_on"]["opencl"], 1, "{stats}");
    assert!(operations["jpeg-write"]["ran"] == 1 && operations["png-write"]["ran"] == 1, "{stats}");
    assert!(total["ran"] == 5 && total["declined"] == 2 && total["failed"] == 0, "{stats}");
    let reason = "the virtual pixel method is random";
    let declined = json!({"operation": "rotational-blur", "reason_id": "random-virtual-pixels", "reason": reason, "calls": 2});
    assert_eq!((&stats["declines"], &stats["failures"]), (&json!([declined]), &json!([])));
    let seconds = |name: &str, field: &str| operations[name][field].as_f64().unwrap();
    for name in ["blur", "jpeg-write", "png-write"] {
        let (spent, host) = (seconds(name, "seconds_spent"), seconds(name, "estimated_host_seconds"));
        assert!(
            spent > 0.0
                && host > 0.0
                && (host - spent - seconds(name, "estimated_seconds_saved")).abs() < 1e-6
        );
    }
    assert_eq!(seconds("rotational-blur", "estimated_host_seconds"), 0.0);
    assert!(stats["since"].is_string() && stats["files"] == json!([user.file(COUNTS)]), "{stats}");
    assert!(!String::from_utf8_lossy(&fs::read(user.file(COUNTS)).unwrap()).contains("secret"));

    let table = printed(&mut user.accel("stats"));
    let has_row =
        |start: &str| table.lines().any(|line| line.split_whitespace().take(6).eq(start.split(' ')));
    assert!(has_row("blur 2 0 0 0 0") && has_row("rotational-blur 0 0 0 0 2"), "{table}");
    assert!(table.contains("Saved (estimate)") && table.contains(reason), "{table}");

    let metrics = printed(&mut user.accel("stats --prometheus"));
    let labels = |name: &str| format!("uid=\"{}\",operation=\"{name}\"", stats["uid"]);
    for line in [
        "# TYPE magick_accel_failures_total counter".into(),
        format!("magick_accel_calls_total{{{},place=\"builtin\"}} 2", labels("blur")),
        format!(
            "magick_accel_declines_total{{{},reason=\"random-virtual-pixels\"}} 2",
            labels("rotational-blur")
        ),
        format!("magick_accel_estimated_host_seconds_total{{{}}} 0", labels("rotational-blur")),
    ] {
        assert!(metrics.lines().any(|it| it == line), "{line}: {metrics}");
    }
    assert!(
        metrics.contains(&format!("\nmagick_accel_spent_seconds_total{{{}}} ", labels("blur"))),
        "{metrics}"
    );
}

#[test]
fn no_call_is_lost_in_a_crowd_in_a_rush_or_to_a_kill() {
    let user = User::new();
    succeed(&mut user.script(r#"for i in $(seq 16); do "$CONVERT" "$IMAGE" -flop -flop null: & done; wait"#));
    assert_eq!(flops(&user), 32);

    // Most of these calls wait in the process, and the child must not count those again.
    let mut rushed = Worker::of(&user);
    rushed.tell("3000\nfork");
    rushed.end();
    assert_eq!((flops(&user), &user.stats()["operations"]["flip"]["ran"]), (3032, &json!(1)));

    let mut killed = Worker::of(&user);
    killed.tell("20");
    assert_eq!(flops(&user), 3052);
    killed.tell("500");
    killed.tell("write");
    killed.0.kill().unwrap();
    killed.0.wait().unwrap();
    assert_eq!((flops(&user), &user.stats()["operations"]["jpeg-write"]["ran"]), (3552, &json!(1)));
}

#[test]
fn a_running_process_counts_on_after_its_file_is_reset_cut_short_or_deleted() {
    let user = User::new();
    let mut worker = Worker::of(&user);
    worker.tell("5");
    succeed(&mut user.accel("stats --reset"));
    assert_eq!((&user.stats()["operations"], &user.stats()["since"]), (&json!({}), &json!(null)));
    worker.tell("2");
    assert!(flops(&user) == 2 && user.stats()["since"].is_string());

    let damages: [&dyn Fn(); 2] = [&|| _ = File::create(user.file(COUNTS)).unwrap(), &|| {
        fs::remove_dir_all(user.file(".cache")).unwrap()
    }];
    for damage in damages {
        damage();
        assert_eq!(flops(&user), 0);
        eventually(|| {
            worker.tell("1");
            flops(&user) > 0
        });
    }
    worker.end();
}

#[test]
fn a_damaged_or_unwritable_file_costs_only_the_counts() {
    let job = "-flop -print %# null:";
    let expected = succeed(User::new().convert(job).env("MAGICK_ACCEL", "off")).stdout;
    let rubbish: Vec<_> = std::iter::repeat_with({
        let mut random = fastrand::Rng::with_seed(1);
        move || random.u8(..)
    })
    .take(50_000)
    .collect();
    // Each damage, and whether the file can be counted in again.
    type Damage<'a> = &'a dyn Fn(&std::path::Path);
    let damages: [(Damage, bool); 6] = [
        (&|file| fs::write(file, &rubbish).unwrap(), true),
        (&|file| fs::write(file, &rubbish[..99]).unwrap(), true),
        (&|file| fs::create_dir(file).unwrap(), false),
        (&|file| _ = succeed(Command::new("mkfifo").arg(file)), false),
        (&|file| symlink("other", file).unwrap(), false),
        (
            &|file| fs::set_permissions(file.parent().unwrap(), PermissionsExt::from_mode(0o777)).unwrap(),
            false,
        ),
    ];
    for (i, (damage, recovers)) in damages.into_iter().enumerate() {
        let user = User::new();
        let cache = ("MAGICK_ACCEL_CACHE", user.home());
        damage(&user.file(cache::COUNTS));
        let output = succeed(user.convert(job).envs([cache]).env("MAGICK_ACCEL_LOG", "1"));
        assert!(output.stdout == expected && errors(&output).starts_with("magick-accel: flop ran"), "{i}");
        assert!(errors(&output).lines().count() == 1 && !user.file("other").exists(), "{i}");
        let stats = user.accel("stats --prometheus").envs([cache]).output().unwrap();
        assert_eq!(
            String::from_utf8_lossy(&stats.stdout).contains("place=\"builtin\"} 1\n"),
            recovers,
            "{i}"
        );
        assert_eq!(stats.status.success(), !errors(&stats).contains("cannot read"), "{i}");
    }
    let limited =
        succeed(&mut User::new().script(&format!(r#"ulimit -f 1; exec "$CONVERT" "$IMAGE" {job}"#)));
    assert!(limited.stdout == expected && limited.stderr.is_empty());
}

#[test]
fn a_full_disk_costs_only_the_counts() {
    let user = User::new();
    let fill = r#"mount -t tmpfs -o size=64k none "$HOME"; cat /dev/zero >"$HOME/filler" || exec "$@""#;
    let job = user.convert("-flop null:");
    let mut confined = Command::new("unshare");
    confined
        .args(words("--map-root-user --mount sh -ec"))
        .args([fill, "sh"])
        .arg(job.get_program())
        .args(job.get_args());
    confined.env_clear().envs(job.get_envs().map(|(name, value)| (name, value.unwrap())));
    let output = succeed(confined.env("MAGICK_ACCEL_LOG", "1"));
    assert!(errors(&output).contains("No space left") && errors(&output).contains("flop ran"), "{output:?}");
}

#[test]
fn a_process_without_a_home_is_counted_but_none_that_is_told_not_to() {
    let user = User::new();
    for switch in ["MAGICK_ACCEL", "MAGICK_ACCEL_STATS"] {
        succeed(user.convert("-flop null:").env(switch, "off"));
        assert!(!user.file(COUNTS).exists(), "{switch}");
    }
    succeed(&mut user.convert("-flop null:"));
    succeed(user.convert("-flop null:").env_remove("HOME"));
    succeed(user.convert("-flop null:").env("HOME", "/dev/null"));
    succeed(user.convert("-flop null:").env("MAGICK_ACCEL_CACHE", user.file("apart")));
    assert_eq!(flops(&user), 3);
    succeed(&mut user.accel("stats --reset"));
    assert_eq!(flops(&user), 0);
}

#[test]
fn nothing_is_made_in_another_users_home() {
    let user = User::new();
    fs::create_dir(user.file("theirs")).unwrap();
    // Only root can give a folder away. Anyone else takes root's own, which is closed to them.
    let is_root = std::os::unix::fs::chown(user.file("theirs"), Some(1234), None).is_ok();
    let home = ("HOME", if is_root { user.file("theirs") } else { "/root".into() });
    succeed(user.convert("-flop -blur 0x1 null:").envs([home.clone()]));
    assert!(!home.1.join(".cache").exists() && flops(&user) == 1);
    assert_eq!(errors(&succeed(user.accel("stats --reset").envs([home]))), "");
    assert_eq!(flops(&user), 0);
}
