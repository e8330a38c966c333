//! A client that takes a call one message at a time, and so can stop anywhere.

use crate::support::server::Place;
use base::error::Result;
use base::settings::{DeviceChoice, Schedule};
use host::bindings::OPERATIONS;
use plans::Options;
use plans::image::{Format, Sample, Shape};
use std::os::fd::OwnedFd;
use std::time::Duration;
use wire::messages::{Reply, Request, Task};
use wire::{Connection, Greeting, Purpose, Ring, SLOT_BYTES};

pub const PATIENCE: Duration = Duration::from_secs(120);

/// The sample call of this name, on a square image of eight bytes a pixel.
pub fn task(name: &str, side: usize, schedule: Schedule) -> Task {
    let shape = Shape::new(side, side, Format::new(Sample::U16, 65535, 4, true)).unwrap();
    let mut samples = OPERATIONS.iter().flat_map(|operation| operation.samples);
    let work = samples.find(|sample| sample.name == name).unwrap().work(shape).unwrap();
    Task {
        sequence: work.finish().unwrap(),
        options: Options { schedule: Some(schedule), ..Options::default() },
    }
}

pub struct Client(pub Connection);

impl Client {
    /// Returns once the server has welcomed it.
    pub fn open(server: &Place) -> Result<Self> {
        let client = Self(Connection::to_server(&server.socket(), PATIENCE)?);
        let open = Request::Open { device: DeviceChoice::Best, waits: true };
        let _ = client.0.send(&Greeting::new(Purpose::Call)).and_then(|()| client.0.send(&open));
        assert!(client.0.receive::<Greeting>(1024, &|| Ok(()))?.is_this_build());
        assert!(matches!(client.reply()?.0, Reply::Welcome(_)));
        Ok(client)
    }

    pub fn asking(server: &Place, task: Task, patience: Option<Duration>) -> Self {
        let client = Self::open(server).unwrap();
        client.0.send(&Request::Run { task, ring: None, patience }).unwrap();
        client
    }

    /// The next reply that is news. A refusal is an error.
    pub fn reply(&self) -> Result<(Reply, Option<OwnedFd>)> {
        loop {
            let (length, file) = self.0.receive_length(&|| Ok(()))?;
            match self.0.receive_rest(length, &|| Ok(()))? {
                Reply::Waiting | Reply::Progress(_) => {}
                Reply::Refused(error) => return Err(error),
                reply => return Ok((reply, file)),
            }
        }
    }

    /// The file of the call's ring. From here on the call holds its share of the server's memory.
    pub fn ring(&self) -> OwnedFd {
        match self.reply().unwrap() {
            (Reply::Ring(_), Some(file)) => file,
            other => panic!("{other:?}"),
        }
    }

    /// Does the rest of a call whose input and result are one piece each. Returns the whole ring as it
    /// came, and the result's slot. Without a `byte` to fill the input with, it only claims to send one.
    pub fn finish(&self, byte: Option<u8>) -> (Vec<u8>, Vec<u8>) {
        let ring = Ring::map(&self.ring()).unwrap();
        // SAFETY: the slots are mapped, and the server leaves them alone whenever it is our turn.
        let read = |slots| unsafe { std::slice::from_raw_parts(ring.slot(0), slots * SLOT_BYTES).to_vec() };
        let found = read(ring.slots());
        // SAFETY: as above.
        byte.inspect(|&byte| unsafe { ring.slot(0).write_bytes(byte, SLOT_BYTES) });
        self.0.send(&Request::Moved(1)).unwrap();
        let replies = [(); 3].map(|()| self.reply().unwrap().0);
        assert!(matches!(replies, [Reply::Moved(1), Reply::Computed, Reply::Moved(1)]), "{replies:?}");
        let result = read(1);
        self.0.send(&Request::Moved(1)).unwrap();
        assert!(matches!(self.reply().unwrap().0, Reply::Done(_)));
        (found, result)
    }
}
