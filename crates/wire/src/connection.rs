//! Messages over a Unix socket. Each is its length in four bytes, followed by its encoding by `postcard`.
//!
//! A client lives in someone else's process. So nothing here raises SIGPIPE or waits for ever, and a
//! descriptor that the host has closed, and has perhaps used for a file since, is left alone.

use crate::address;
use base::error::{Error, Kind, Reason, Result, decline_if, ensure};
use base::limits::MAX_MESSAGE_BYTES;
use process::Identity;
use rustix::event::{PollFd, PollFlags, Timespec};
use rustix::io::Errno;
use rustix::net::{
    self, AddressFamily, RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer,
    SendAncillaryMessage, SendFlags, Shutdown, SocketAddrUnix, SocketFlags, SocketType,
};
use rustix::process::{Pid, geteuid};
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::fmt::Display;
use std::io::{IoSlice, IoSliceMut};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use std::path::Path;
use std::time::{Duration, Instant};

/// How often a waiting thread wakes. Time for which this process was suspended counts as one tick.
const TICK: Duration = Duration::from_millis(50);

/// This is called while the other side is silent, and ends the wait by failing.
pub type Tick<'a> = &'a dyn Fn() -> Result<()>;

pub struct Connection {
    socket: Option<OwnedFd>,
    /// The socket's device and inode.
    file: (u64, u64),
    owner: Identity,
    /// The client's process, if this is the server's end and can see it.
    pub client: Option<Pid>,
    /// How long the other side may be silent.
    pub patience: Duration,
}

fn broken() -> Error {
    Reason::ServerConnectionEnded.into()
}

fn file_of(socket: &OwnedFd) -> Result<(u64, u64)> {
    rustix::fs::fstat(socket).map(|about| (about.st_dev, about.st_ino)).map_err(|_| broken())
}

/// The other side's user and process. The process is `None` if it is in another container.
fn peer(socket: &OwnedFd) -> Result<(u32, Option<Pid>)> {
    let (mut peer, mut bytes) = (libc::ucred { pid: 0, uid: 0, gid: 0 }, size_of::<libc::ucred>() as u32);
    // SAFETY: the option fills this struct. rustix's own has no way to say that the process is unknown.
    let status = unsafe {
        libc::getsockopt(
            socket.as_raw_fd(),
            libc::SOL_SOCKET,
            libc::SO_PEERCRED,
            (&raw mut peer).cast(),
            &mut bytes,
        )
    };
    (status == 0).then(|| (peer.uid, Pid::from_raw(peer.pid))).ok_or_else(broken)
}

/// Reads a whole message. Its plans are validated on the way.
pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    match postcard::take_from_bytes(bytes) {
        Ok((message, [])) => Ok(message),
        _ => Err(Error::invalid("the bytes are not a valid message")),
    }
}

impl Connection {
    /// Connects to a server of this user's. The error is `NoDevice` if there is none.
    pub fn to_server(path: &Path, patience: Duration) -> Result<Self> {
        let planted = Reason::SocketUntrusted;
        let missing = |error: &dyn Display| Reason::NoServer.with(&[&path.display(), &error]);
        let (is_named, is_safe) =
            (address::is_named(path), address::is_safe_socket(path).map_err(|error| missing(&error))?);
        if !is_named && !is_safe {
            return Err(planted.into());
        }
        let connect = || {
            let flags = SocketFlags::CLOEXEC | SocketFlags::NONBLOCK;
            let mut socket = net::socket_with(AddressFamily::UNIX, SocketType::STREAM, flags, None)?;
            // A host that has closed its standard error may still write to it.
            if socket.as_raw_fd() < 3 {
                socket = rustix::io::fcntl_dupfd_cloexec(&socket, 3)?;
            }
            net::connect(&socket, &SocketAddrUnix::new(path)?).map(|()| socket)
        };
        let socket = connect().map_err(|error| match error {
            Errno::AGAIN => Error::from(Reason::ServerConnectionsFull).with_kind(Kind::DeviceFailed),
            _ => missing(&error),
        })?;
        match peer(&socket)?.0 {
            // Every socket that systemd has opened shows as root's, whichever account's service is behind it. So only
            // the path tells whose it is.
            0 if !is_safe => Err(planted.into()),
            user if user == geteuid().as_raw() || (user == 0 && is_named) => {
                Self::new(socket, None, patience)
            }
            _ => Err(Reason::ServerOfAnotherUser.into()),
        }
    }

    /// Takes a socket that the server has accepted, and says whether the client is of the same user.
    pub fn from_client(socket: OwnedFd, patience: Duration) -> Result<(Self, bool)> {
        let (user, client) = peer(&socket)?;
        Ok((Self::new(socket, client, patience)?, user == geteuid().as_raw()))
    }

    fn new(socket: OwnedFd, client: Option<Pid>, patience: Duration) -> Result<Self> {
        Ok(Self {
            file: file_of(&socket)?,
            socket: Some(socket),
            owner: Identity::current(),
            client,
            patience,
        })
    }

    /// Fails if the host has closed the socket, or if this is a child that was forked during the call.
    fn socket(&self) -> Result<&OwnedFd> {
        let is_ours =
            |socket: &&OwnedFd| self.owner == Identity::current() && file_of(socket).ok() == Some(self.file);
        self.socket.as_ref().filter(is_ours).ok_or_else(broken)
    }

    /// A client's child may keep its socket open after it.
    fn is_client_dead(&self) -> bool {
        self.client.is_some_and(|client| rustix::process::test_kill_process(client) == Err(Errno::SRCH))
    }

    fn poll(&self, flags: PollFlags, timeout: Duration) -> Result<bool> {
        let timeout = Timespec::try_from(timeout).ok();
        Ok(rustix::event::poll(&mut [PollFd::new(self.socket()?, flags)], timeout.as_ref()) == Ok(1))
    }

    /// Whether the other side has spoken, or has gone.
    pub fn has_news(&self) -> bool {
        self.poll(PollFlags::IN, Duration::ZERO).unwrap_or(true) || self.is_client_dead()
    }

    /// Repeats `attempt` until it moves some bytes.
    fn transfer(
        &self,
        flags: PollFlags,
        tick: Tick<'_>,
        mut attempt: impl FnMut(&OwnedFd) -> rustix::io::Result<usize>,
    ) -> Result<usize> {
        let mut silence = Duration::ZERO;
        loop {
            match attempt(self.socket()?) {
                Ok(bytes @ 1..) => return Ok(bytes),
                Err(Errno::AGAIN | Errno::INTR) => {}
                _ => return Err(broken()),
            }
            if silence >= self.patience {
                return Err(Reason::ServerTimeout.with(&[&format_args!("{:?}", self.patience)]));
            }
            let began = Instant::now();
            if !self.poll(flags, TICK)? {
                tick()?;
                if self.is_client_dead() {
                    return Err(broken());
                }
            }
            silence += began.elapsed().min(TICK);
        }
    }

    pub fn send(&self, message: &impl Serialize) -> Result<()> {
        self.send_with(message, None)
    }

    /// Sends a message, and a descriptor with it.
    pub fn send_with(&self, message: &impl Serialize, mut file: Option<BorrowedFd<'_>>) -> Result<()> {
        let mut bytes = postcard::to_extend(message, vec![0; 4]).expect("messages are plain data");
        let length = bytes.len() - 4;
        decline_if(length > MAX_MESSAGE_BYTES, Reason::PlansTooLarge)?;
        bytes[..4].copy_from_slice(&(length as u32).to_le_bytes());
        let mut rest = &bytes[..];
        while !rest.is_empty() {
            let sent = self.transfer(PollFlags::OUT, &|| Ok(()), |socket| {
                let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
                let mut control = SendAncillaryBuffer::new(&mut space);
                if file.is_some() {
                    control.push(SendAncillaryMessage::ScmRights(file.as_slice()));
                }
                net::sendmsg(
                    socket,
                    &[IoSlice::new(rest)],
                    &mut control,
                    SendFlags::NOSIGNAL | SendFlags::DONTWAIT,
                )
            })?;
            (rest, file) = (&rest[sent..], None);
        }
        Ok(())
    }

    /// Fills `bytes`, and returns any descriptor that came with them.
    fn read(&self, mut bytes: &mut [u8], tick: Tick<'_>) -> Result<Option<OwnedFd>> {
        let mut file = None;
        while !bytes.is_empty() {
            let read = self.transfer(PollFlags::IN, tick, |socket| {
                let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
                let mut control = RecvAncillaryBuffer::new(&mut space);
                let flags = RecvFlags::CMSG_CLOEXEC | RecvFlags::DONTWAIT;
                let received = net::recvmsg(socket, &mut [IoSliceMut::new(bytes)], &mut control, flags)?;
                if let Some(RecvAncillaryMessage::ScmRights(files)) = control.drain().next() {
                    file = files.last();
                }
                Ok(received.bytes)
            })?;
            bytes = &mut bytes[read..];
        }
        Ok(file)
    }

    /// Waits for the next message to begin. Returns its length, and any descriptor that comes with it.
    pub fn receive_length(&self, tick: Tick<'_>) -> Result<(usize, Option<OwnedFd>)> {
        let mut length = [0; 4];
        let file = self.read(&mut length, tick)?;
        let length = u32::from_le_bytes(length) as usize;
        ensure(length <= MAX_MESSAGE_BYTES, "the message is too long")?;
        Ok((length, file))
    }

    /// The message that [`Self::receive_length`] has announced.
    pub fn receive_rest<T: DeserializeOwned>(&self, length: usize, tick: Tick<'_>) -> Result<T> {
        let mut bytes = vec![0; length];
        self.read(&mut bytes, tick)?;
        decode(&bytes)
    }

    /// The next message, which must be no longer than `most_bytes`.
    pub fn receive<T: DeserializeOwned>(&self, most_bytes: usize, tick: Tick<'_>) -> Result<T> {
        let (length, _) = self.receive_length(tick)?;
        ensure(length <= most_bytes, "the message is too long")?;
        self.receive_rest(length, tick)
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        // Another thread may have forked meanwhile, and closing would leave its child's copy open.
        let _ = self.socket().map(|socket| net::shutdown(socket.as_fd(), Shutdown::Both));
        if let Some(socket) = self.socket.take().filter(|socket| file_of(socket).ok() != Some(self.file)) {
            std::mem::forget(socket);
        }
    }
}
