//! Many clients on one server.

use crate::client::{Client, task};
use crate::job::{FUNCTION, Job};
use crate::support::drivers::faulty_opencl;
use crate::support::server::Server;
use base::error::Reason;
use base::limits::{MAX_CONNECTIONS, MAX_WAITING_CALLS};
use base::settings::Schedule;
use std::time::Duration;

/// Its clients may stop in mid-call for as long as a test takes.
fn small_server() -> Server {
    Server::with(|serve| serve.args(["--memory", "64M"]).env("MAGICK_ACCEL_TIMEOUT", "10min"))
}

/// A call that takes 35 MiB, so that a small server has room for one.
fn huge(server: &Server, patience: Option<Duration>) -> Client {
    Client::asking(server, task("function", 1500, Schedule::Cpu), patience)
}

fn thumbnail(server: &Server) {
    Client::asking(server, task("function", 200, Schedule::Cpu), None).finish(Some(1));
}

#[test]
fn thumbnails_pass_huge_jobs_and_a_full_queue_declines() {
    let server = small_server();
    thumbnail(&server);
    let first = huge(&server, None);
    first.ring();
    let second = huge(&server, None);
    server.await_status(" 1 waiting");
    let impatient = huge(&server, Some(Duration::from_millis(1))).reply().unwrap_err();
    assert_eq!(impatient.reason(), Reason::ServerBusy);

    let others: Vec<_> = (1..MAX_WAITING_CALLS).map(|_| huge(&server, None)).collect();
    server.await_status(&format!(" {MAX_WAITING_CALLS} waiting"));
    Job::new("rgb.pam -interpolate integer -interpolative-resize 1100x1100! -function Polynomial 0.5,0.1")
        .env(server.named())
        .assert_detours("queue is full");
    thumbnail(&server);
    assert!(server.status().contains("images: 35 MiB of 64 MiB"), "{}", server.status());

    // Clients that go away free their memory and their places, and the one that came first is next.
    drop(first);
    second.ring();
    drop((others, second));
    server.await_status("clients: 0 now");
    assert!(server.status().contains("0 computing, 0 waiting\n  images: 0 MiB"), "{}", server.status());
}

#[test]
fn a_call_past_the_budget_is_refused_or_stays_in_its_process() {
    let server = Server::with(|serve| serve.args(["--memory", "2M"]));
    Job::new(FUNCTION).env(server.named()).assert_detours("larger than the server's memory budget");
    Job::new(FUNCTION).envs(server.as_the_users()).assert_builtin();
    Job::new(FUNCTION).envs(server.as_the_users()).assert_starts_its_own_driver();
}

#[test]
fn connections_past_the_limit_are_refused_at_once() {
    let server = small_server();
    let mut clients = Vec::new();
    while let Ok(client) = Client::open(&server) {
        clients.push(client);
        assert!(clients.len() <= MAX_CONNECTIONS);
    }
    Job::new(FUNCTION).env(server.named()).assert_detours("takes no more connections");
}

#[test]
fn sixteen_commands_at_once_get_their_own_pixels() {
    let server = Server::start();
    std::thread::scope(|scope| {
        for i in 0..16 {
            let job = Job::new(&format!(
                "rgb.pam -interpolate integer -interpolative-resize {}x700! -function Polynomial 0.5,0.{i}",
                600 + 30 * i
            ));
            let mut job = job.env(server.named()).env(("MAGICK_ACCEL_SCHEDULE", ["cpu", "gpu"][i % 2]));
            scope.spawn(move || job.assert_served());
        }
    });
    assert!(server.status().contains("calls: 16 done, 0 declined"), "{}", server.status());
}

#[test]
fn clients_are_spread_over_the_devices() {
    let server = Server::with(|serve| serve.env("POCL_DEVICES", "pthread pthread"));
    let both = [(); 2].map(|()| Client::asking(&server, task("function", 200, Schedule::Cpu), None));
    let [first, second] = both.each_ref().map(|client| client.finish(Some(7)).1);
    let status = server.status();
    assert!(first == second && status.matches("  calls: 1 done").count() == 2, "{status}");
}

#[test]
fn a_clients_thread_limit_holds_on_the_servers_device() {
    let server = Server::with(|serve| {
        serve
            .env("OPENCL_DYLIB_PATH", faulty_opencl())
            .envs([("FAULTY_ITEMS", "1"), ("POCL_MAX_PTHREAD_COUNT", "4")])
    });
    for limit in ["1", "3"] {
        let before = server.log().len();
        Job::new(FUNCTION).env(server.named()).env(("MAGICK_THREAD_LIMIT", limit)).assert_served();
        let log = server.log().split_off(before);
        assert_eq!(log.lines().filter_map(|line| line.strip_prefix("items: ")).max(), Some(limit), "{log}");
    }
}

#[test]
fn a_clients_time_limit_ends_its_wait() {
    let server = Server::with(|serve| {
        serve.env("OPENCL_DYLIB_PATH", faulty_opencl());
        serve.envs([("FAULTY_HANG", "clCreateKernel"), ("MAGICK_ACCEL_TIMEOUT", "10min")])
    });
    let mut job = Job::new(FUNCTION).env(server.named()).env(("MAGICK_TIME_LIMIT", "2"));
    let output = job.command.output().unwrap();
    let log = String::from_utf8_lossy(&output.stderr);
    assert!(log.contains("declined: the host's time limit") && log.contains("time limit exceeded"), "{log}");
}
