//! Making the server's socket: in a private folder, and only if no server has it already.

use rustix::fs::FlockOperation;
use rustix::io::Errno;
use rustix::net::{self, AddressFamily, SocketAddrUnix, SocketFlags, SocketType};
use std::fs::{self, DirBuilder, File, Permissions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, FileTypeExt, MetadataExt, PermissionsExt};
use std::os::unix::net::UnixListener;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use wire::address::{folder_of, is_safe_folder};

/// A socket's name in its folder. Dropping this removes it, unless another server has taken it since.
pub struct SocketFile {
    path: PathBuf,
    inode: u64,
}

/// Keeps other servers from making or removing a socket in this folder. Nobody holds the lock for long.
fn lock(folder: &Path) -> io::Result<File> {
    let (folder, began) = (File::open(folder)?, Instant::now());
    loop {
        match rustix::fs::flock(&folder, FlockOperation::NonBlockingLockExclusive) {
            Err(Errno::WOULDBLOCK) if began.elapsed() < Duration::from_secs(1) => {
                std::thread::sleep(Duration::from_micros(200))
            }
            outcome => return Ok(outcome.map(|()| folder)?),
        }
    }
}

/// Whether a server listens there, even a hung one.
fn is_taken(path: &Path) -> io::Result<bool> {
    let flags = SocketFlags::CLOEXEC | SocketFlags::NONBLOCK;
    let socket = net::socket_with(AddressFamily::UNIX, SocketType::STREAM, flags, None)?;
    let address = SocketAddrUnix::new(path)
        .map_err(|_| io::Error::other("the path is longer than a socket's 107 bytes"))?;
    match net::connect(&socket, &address) {
        Ok(()) | Err(Errno::AGAIN) => Ok(true),
        Err(Errno::NOENT | Errno::CONNREFUSED) => Ok(false),
        Err(error) => Err(error.into()),
    }
}

/// Listens at an absolute `path`. Returns `None` if a server is there already.
pub fn bind(path: &Path) -> io::Result<Option<UnixListener>> {
    if is_taken(path)? {
        return Ok(None);
    }
    let folder = folder_of(path);
    DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
    if !is_safe_folder(folder) {
        return Err(io::Error::other("its folder is another user's, or others can write to it"));
    }
    let _lock = lock(folder)?;
    if is_taken(path)? {
        return Ok(None);
    }
    match fs::symlink_metadata(path) {
        Ok(stale) if stale.file_type().is_socket() => fs::remove_file(path)?,
        Ok(_) => return Err(io::Error::other("something that is not a socket has that name")),
        Err(_) => {}
    }
    let listener = UnixListener::bind(path)?;
    fs::set_permissions(path, Permissions::from_mode(0o600))?;
    Ok(Some(listener))
}

impl SocketFile {
    /// Takes charge of the socket that [`bind`] has made.
    pub fn adopt(path: &Path) -> io::Result<Self> {
        Ok(Self { path: path.to_owned(), inode: fs::symlink_metadata(path)?.ino() })
    }

    pub(crate) fn is_in_place(&self) -> bool {
        fs::symlink_metadata(&self.path).is_ok_and(|about| about.ino() == self.inode)
    }
}

impl Drop for SocketFile {
    fn drop(&mut self) {
        if let Ok(_lock) = lock(folder_of(&self.path))
            && self.is_in_place()
        {
            let _ = fs::remove_file(&self.path);
        }
    }
}
