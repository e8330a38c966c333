//! The server trusts no client, and a client trusts no other user's server.

use crate::client::{Client, task};
use crate::job::{FUNCTION, Job};
use crate::support::drivers::{driver, driver_over};
use crate::support::hosts::built;
use crate::support::server::Server;
use base::limits::MAX_MESSAGE_BYTES;
use base::settings::{DeviceChoice, Schedule};
use fastrand::Rng;
use std::io::{Read, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::net::UnixStream;
use wire::messages::{Reply, Request};
use wire::{Greeting, Purpose};

#[test]
fn each_side_refuses_another_user() {
    let stranger = driver_over("stranger", "");
    let suspicious = Server::with(|serve| serve.env("LD_PRELOAD", &stranger));
    Job::new(FUNCTION).env(suspicious.named()).assert_detours("the server is another user's");
    for action in ["stop", "status"] {
        let output = suspicious.accel(action).output().unwrap();
        assert!(!output.status.success() && output.stdout.is_empty(), "{output:?}");
    }

    let server = Server::start();
    let libraries = std::env::join_paths([built("libmagick_accel_preload.so"), stranger]).unwrap();
    Job::new(FUNCTION).env(server.named()).env(("LD_PRELOAD", libraries)).assert_detours("another user's");
    assert!(server.status().contains("0 in all"), "{}", server.status());
}

#[test]
fn a_socket_that_shows_as_roots_is_used_only_by_name_and_in_a_safe_folder() {
    let (server, temporary) = (Server::start(), tempfile::tempdir().unwrap());
    let folder = server.socket().parent().unwrap().to_owned();
    let user = match folder.metadata().unwrap().uid() {
        0 => 4321,
        own => own,
    };
    std::os::unix::fs::symlink(&folder, temporary.path().join(format!("magick-accel-{user}"))).unwrap();
    let libraries =
        std::env::join_paths([built("libmagick_accel_preload.so"), driver_over("activated", "")]).unwrap();
    let job = || Job::new(FUNCTION).env(("LD_PRELOAD", &libraries)).env(("TMPDIR", temporary.path()));
    job().envs([("MAGICK_ACCEL_SERVER", ""), ("XDG_RUNTIME_DIR", "")]).assert_builtin();
    job().env(server.named()).assert_served();

    std::fs::set_permissions(&folder, PermissionsExt::from_mode(0o777)).unwrap();
    job().env(server.named()).assert_detours("others can write to it");
    Job::new(FUNCTION).envs(server.as_the_users()).assert_builtin();
}

/// This driver launches nothing, so each result is whatever the server's buffers held.
#[test]
fn nothing_of_one_client_reaches_the_next() {
    let server = Server::with(|serve| {
        serve.env("OPENCL_DYLIB_PATH", driver("idle")).env("MAGICK_ACCEL_CACHE", "/dev/null/none")
    });
    for schedule in [Schedule::Cpu, Schedule::Gpu] {
        let call = |byte| Client::asking(&server, task("blur", 300, schedule), None).finish(byte);
        for _ in 0..4 {
            call(Some(0xab));
            let (ring, result) = call(None);
            assert!(ring.iter().chain(&result).all(|&byte| byte == 0), "{schedule:?}");
        }
    }
}

#[test]
fn a_client_can_neither_shorten_its_ring_nor_claim_pieces_that_there_are_not() {
    let server = Server::start();
    for moved in [0, 2, usize::MAX] {
        let client = Client::asking(&server, task("function", 200, Schedule::Gpu), None);
        assert!(std::fs::File::from(client.ring()).set_len(0).is_err());
        client.0.send(&Request::Moved(moved)).unwrap();
        assert!(client.reply().unwrap_err().to_string().contains("out of turn"));
    }
    Job::new(FUNCTION).env(server.named()).assert_served();
}

fn damaged(random: &mut Rng, mut bytes: Vec<u8>) -> Vec<u8> {
    for _ in 0..random.usize(1..3) {
        let place = random.usize(..bytes.len());
        match random.u8(..8) {
            0 => _ = bytes.splice(place..place, vec![0xff; random.usize(1..10)]),
            1 => bytes.truncate(place + 1),
            2..5 => bytes[place] = random.u8(..4),
            _ => bytes[place] = random.u8(..),
        }
    }
    bytes
}

fn encoded(request: &Request) -> Vec<u8> {
    postcard::to_stdvec(request).unwrap()
}

fn open() -> Vec<u8> {
    encoded(&Request::Open { device: DeviceChoice::Name("o".into()), waits: true })
}

fn run(name: &str) -> Vec<u8> {
    encoded(&Request::Run { task: task(name, 40, Schedule::Cpu), ring: Some(7), patience: None })
}

#[test]
fn damaged_messages_decode_or_fail_without_a_panic() {
    let (mut random, mut accepted) = (Rng::with_seed(4), 0);
    let prepare = encoded(&Request::Prepare(task("equalize", 40, Schedule::Gpu)));
    let seeds = [open(), run("function"), run("blur"), run("resize"), prepare];
    for round in 0..40_000 {
        let bytes = damaged(&mut random, seeds[round % seeds.len()].clone());
        accepted += usize::from(wire::decode::<Request>(&bytes).is_ok());
        let _ = (wire::decode::<Reply>(&bytes), wire::decode::<Greeting>(&bytes));
    }
    assert!((4_000..36_000).contains(&accepted), "{accepted}");
}

#[test]
fn damaged_conversations_leave_the_server_working() {
    let (server, mut random) = (Server::with(|serve| serve.args(["--memory", "32M"])), Rng::with_seed(5));
    Job::new(FUNCTION).env(server.named()).assert_served();
    let greeting = postcard::to_stdvec(&Greeting::new(Purpose::Call)).unwrap();
    let framed = |message: Vec<u8>| [&(message.len() as u32).to_le_bytes()[..], &message].concat();
    for _ in 0..500 {
        let mut messages =
            [greeting.clone(), open(), run("function"), encoded(&Request::Moved(1))].map(framed);
        // The greeting's first bytes stay, since a change there can make a valid order to stop.
        let (which, kept) = [(0, 11), (1, 0), (2, 0), (2, 4), (2, 4), (3, 0)][random.usize(..6)];
        let tail = damaged(&mut random, messages[which].split_off(kept));
        messages[which].extend(tail);
        let mut socket = UnixStream::connect(server.socket()).unwrap();
        let _ =
            socket.write_all(&messages.concat()).and_then(|()| socket.shutdown(std::net::Shutdown::Write));
        let _ = socket.read_to_end(&mut Vec::new());
    }
    // The server does not wait for a message that is over the limit.
    let mut socket = UnixStream::connect(server.socket()).unwrap();
    let length = (MAX_MESSAGE_BYTES as u32 + 1).to_le_bytes().into();
    socket.write_all(&[framed(greeting), framed(open()), length].concat()).unwrap();
    let mut answer = Vec::new();
    socket.read_to_end(&mut answer).unwrap();
    assert!(String::from_utf8_lossy(&answer).ends_with("the message is too long"));

    Job::new(FUNCTION).env(server.named()).assert_served();
    assert!(!server.log().contains("internal error"), "{}", server.log());
}
