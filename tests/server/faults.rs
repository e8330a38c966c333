//! Whatever becomes of the server, and whenever, its client gets the host's own result.

use crate::client::PATIENCE;
use crate::job::{FUNCTION, Job};
use crate::support::drivers::faulty_opencl;
use crate::support::server::{Place, Server};
use crate::support::ways::BUILTIN;
use base::error::Result;
use std::os::fd::AsFd;
use std::os::unix::net::UnixListener;
use wire::messages::{Reply, Request};
use wire::{Connection, Greeting, Purpose};

#[derive(Clone, Copy, Debug)]
enum Fault {
    Dies,
    Hangs,
    TalksNonsense,
}

/// The first reply that is withheld. The numbers count the pieces that have been moved.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
enum Moment {
    Greeting,
    Welcome,
    Ring,
    Up(usize),
    Computed,
    Down(usize),
    Done,
}

fn listen(place: &Place) -> UnixListener {
    std::fs::create_dir(place.socket().parent().unwrap()).unwrap();
    UnixListener::bind(place.socket()).unwrap()
}

fn accept(listener: &UnixListener) -> Connection {
    Connection::from_client(listener.accept().unwrap().0.into(), PATIENCE).unwrap().0
}

fn pass_requests(client: &Connection, server: &Connection) -> Result<()> {
    server.send(&client.receive::<Greeting>(1024, &|| Ok(()))?)?;
    loop {
        server.send(&client.receive::<Request>(usize::MAX, &|| Ok(()))?)?;
    }
}

/// Returns at `moment`.
fn pass_replies(server: &Connection, client: &Connection, moment: Moment) -> Result<()> {
    let (greeting, mut now) = (server.receive::<Greeting>(1024, &|| Ok(()))?, Moment::Greeting);
    if now < moment {
        client.send(&greeting)?;
    }
    while now < moment {
        let (length, file) = server.receive_length(&|| Ok(()))?;
        let reply = server.receive_rest(length, &|| Ok(()))?;
        now = match reply {
            Reply::Welcome(_) => Moment::Welcome,
            Reply::Ring(_) => Moment::Ring,
            Reply::Moved(pieces) if now < Moment::Computed => Moment::Up(pieces),
            Reply::Computed => Moment::Computed,
            Reply::Moved(pieces) => Moment::Down(pieces),
            Reply::Done(_) => Moment::Done,
            _ => now,
        };
        if now < moment {
            client.send_with(&reply, file.as_ref().map(AsFd::as_fd))?;
        }
    }
    Ok(())
}

/// Stands between one client and a real server, until the fault strikes.
fn relay(listener: UnixListener, server: &Server, fault: Fault, moment: Moment) {
    let socket = listener.accept().unwrap().0;
    let client = Connection::from_client(socket.try_clone().unwrap().into(), PATIENCE).unwrap().0;
    let server = Connection::to_server(&server.socket(), PATIENCE).unwrap();
    std::thread::scope(|scope| {
        scope.spawn(|| pass_requests(&client, &server));
        pass_replies(&server, &client, moment).unwrap();
        match fault {
            Fault::Dies => socket.shutdown(std::net::Shutdown::Both).unwrap(),
            Fault::Hangs => {}
            Fault::TalksNonsense => client.send(&[0xffu8; 9]).unwrap(),
        }
    });
}

#[test]
fn a_fault_at_any_moment_of_a_call_leaves_the_work_to_the_builtin_device() {
    use Moment::*;
    let server = Server::start();
    Job::new(FUNCTION).env(server.named()).assert_served();
    for fault in [Fault::Dies, Fault::Hangs, Fault::TalksNonsense] {
        std::thread::scope(|scope| {
            for moment in [Greeting, Welcome, Ring, Up(1), Up(4), Computed, Down(1), Down(4), Done] {
                let (place, server) = (Place::new(), &server);
                let listener = listen(&place);
                scope.spawn(move || relay(listener, server, fault, moment));
                scope.spawn(move || {
                    let log = Job::new(FUNCTION).env(place.named()).env(("MAGICK_ACCEL_TIMEOUT", "5")).log();
                    let reason = match fault {
                        Fault::Dies => "the connection to the server has ended",
                        Fault::Hangs => "the server did not answer",
                        Fault::TalksNonsense if moment == Greeting => "of another build",
                        Fault::TalksNonsense => "not a valid message",
                    };
                    assert!(log.contains(reason) && log.contains(BUILTIN), "{fault:?} at {moment:?}: {log}");
                });
            }
        });
    }
    server.await_status("clients: 0 now");
    assert!(server.status().contains("images: 0 MiB"), "{}", server.status());
}

#[test]
fn a_stopped_server_is_waited_for_once_and_a_killed_one_not_at_all() {
    let mut server = Server::start();
    let twice = format!("{FUNCTION} -function Polynomial 0.7,0.1");
    server.signal(libc::SIGSTOP);
    let mut job = Job::new(&twice).envs(server.as_the_users()).env(("MAGICK_ACCEL_TIMEOUT", "3"));
    let log = job.log();
    assert!(
        log.matches("did not answer within 3s").count() == 1 && log.contains("did not answer a moment"),
        "{log}"
    );
    server.signal(libc::SIGCONT);
    Job::new(&twice).env(server.named()).assert_served();

    server.signal(libc::SIGKILL);
    server.ending();
    Job::new(FUNCTION).env(server.named()).assert_detours("there is no server at");
    Job::new(FUNCTION).envs(server.as_the_users()).assert_builtin();
}

fn server_whose_driver(fault: &str, function: &str) -> Server {
    Server::with(|serve| {
        serve
            .env("OPENCL_DYLIB_PATH", faulty_opencl())
            .envs([(fault, function), ("MAGICK_ACCEL_TIMEOUT", "3")]);
        // A hang is held against a program that is not compiled yet.
        serve.env("MAGICK_ACCEL_CACHE", "/dev/null/none").current_dir(std::env::temp_dir())
    })
}

#[test]
fn a_driver_that_crashes_or_hangs_ends_only_the_server() {
    for schedule in ["cpu", "gpu"] {
        for (fault, reason) in
            [("FAULTY_CRASH", "connection to the server has ended"), ("FAULTY_HANG", "not answer")]
        {
            let mut server = server_whose_driver(fault, "clWaitForEvents");
            Job::new(FUNCTION)
                .env(server.named())
                .env(("MAGICK_ACCEL_SCHEDULE", schedule))
                .assert_detours(reason);
            assert!(!server.ending().success());
        }
    }
}

#[test]
fn one_failure_of_the_driver_costs_one_call() {
    let server = server_whose_driver("FAULTY_FAIL", "clEnqueueNDRangeKernel");
    let mut job = Job::new(FUNCTION).env(server.named());
    job.assert_detours("clEnqueueNDRangeKernel failed");
    job.assert_served();
}

#[test]
fn another_build_is_not_talked_to() {
    let greeting = |purpose| (*b"maccel", purpose, "another");
    let place = Place::new();
    let listener = listen(&place);
    std::thread::spawn(move || {
        loop {
            let client = accept(&listener);
            let _ = client.send(&greeting(Purpose::Call)).and_then(|()| client.send(&"its own words"));
            let _ = client.receive::<Greeting>(1024, &|| Ok(()));
        }
    });
    Job::new(FUNCTION).env(place.named()).assert_detours("of another build");
    Job::new(FUNCTION).envs(place.as_the_users()).assert_builtin();
    assert!(place.status().contains("its own words\nIt is of another build"), "{}", place.status());

    // Our server takes no call from another build, but that can stop it.
    let mut server = Server::start();
    for (purpose, is_answered) in [(Purpose::Call, false), (Purpose::Stop, true)] {
        let connection = Connection::to_server(&server.socket(), PATIENCE).unwrap();
        connection.send(&greeting(purpose)).unwrap();
        connection.receive::<Greeting>(1024, &|| Ok(())).unwrap();
        assert_eq!(connection.receive_length(&|| Ok(())).is_ok(), is_answered);
    }
    assert!(server.ending().success());
}
