//! Clients of the server that fork, close their descriptors, cancel or die. They call the module.

use crate::scenario::{OPERATIONS, SCHEDULES, Scenario};
use crate::support::drivers::faulty_opencl;
use crate::support::server::Server;
use crate::support::ways::BUILTIN;

fn served(arguments: &str, server: &Server) -> Scenario {
    Scenario::new(arguments).env(server.named())
}

#[test]
fn a_client_may_fork_at_any_time_and_its_child_is_served() {
    // These clients are free to start a driver, and would for one that the server does not have.
    let server = Server::with(|serve| serve.env("OPENCL_DYLIB_PATH", faulty_opencl()));
    for (major, operation) in [(6, "blur"), (7, "function")] {
        let mut scenario = Scenario::on(major, &format!("served_forks {operation}"));
        scenario.command.envs(server.as_the_users());
        assert!(scenario.passes().contains(" via server ("));
    }
}

#[test]
fn sixteen_threads_are_served_at_once() {
    let server = Server::start();
    for (operation, schedule) in OPERATIONS.into_iter().zip(SCHEDULES.into_iter().cycle()) {
        let log = served(&format!("sixteen_threads {operation}"), &server).schedule(schedule).passes();
        assert_eq!(log.matches(" via server (").count(), 160);
    }
}

#[test]
fn the_host_may_close_all_descriptors() {
    let server = Server::start();
    let log = served("served_closes_descriptors function", &server).passes();
    assert_eq!((log.matches(" via server (").count(), log.matches(BUILTIN).count()), (3, 1), "{log}");
}

#[test]
fn a_cancellation_or_a_death_frees_the_work() {
    let server = Server::with(|serve| serve.env("MAGICK_ACCEL_TIMEOUT", "10min"));
    let log = served("served_cancels function", &server).passes();
    assert_eq!(log.matches("declined: cancelled").count(), 5, "{log}");
    let mut dying = served(&format!("served_dies function '{}'", server.folder().display()), &server);
    assert!(!dying.command.output().unwrap().status.success());
    server.await_status("clients: 0 now");
    let status = server.status();
    assert!(status.contains(" 6 cancelled") && status.contains("images: 0 MiB"), "{status}");
}

#[test]
fn a_server_that_is_killed_in_mid_call_raises_no_sigpipe_and_leaves_the_call_to_the_builtin_device() {
    let server = Server::start();
    let log = served(&format!("served_outlives function {}", server.servers()[0]), &server).passes();
    assert_eq!((log.matches(" via server (").count(), log.matches(BUILTIN).count()), (1, 2), "{log}");
}
