//! A Unix socket whose other end must be the same user's.

use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;

use interprocess::local_socket::traits::StreamCommon;
use interprocess::os::unix::uds_local_socket::Stream;
use smol::Async;

pub fn if_own(stream: UnixStream) -> io::Result<Async<UnixStream>> {
    let stream = Stream::from(stream);
    if stream.peer_creds()?.euid() != Some(clv_hook::place::own_uid()) {
        return Err(io::Error::other("it is another user's"));
    }
    Async::new(OwnedFd::from(stream).into())
}
