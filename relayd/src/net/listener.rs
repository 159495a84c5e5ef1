//! Accepts connections on the device port.

use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, TcpListener, TcpStream};
use std::rc::Rc;
use std::time::Duration;

use rustix::io::Errno;
use rustix::net::sockopt;
use smol::{Async, LocalExecutor, Timer, future};

use super::http::{self, Routes};
use super::tls::Tls;
use super::unauthenticated::Unauthenticated;
use super::{Caller, Stream};
use crate::host::{descriptors, recovery};

/// The pause after an `accept` that fails and leaves its connection queued.
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);

/// What becomes of a connection when descriptors have run out.
#[derive(Clone, Copy, PartialEq)]
pub enum Shortage {
    /// Close it at once, so that a hook passes without waiting.
    Close,
    DrawOnReserve,
}

/// Outlasts every failure, and wakes only while somebody waits.
pub async fn next_connection<L, C>(listener: &Async<L>, accept: fn(&L) -> io::Result<C>, shortage: Shortage) -> C {
    let is_shortage = |error: &io::Error| matches!(Errno::from_io_error(error), Some(Errno::MFILE | Errno::NFILE));
    loop {
        let outcome = match listener.read_with(accept).await {
            Ok(connection) => return connection,
            Err(error) if is_shortage(&error) => {
                log::warn!(
                    "out of file descriptors, so new prompts stay in the terminal; raise the limit of open files"
                );
                let keep = |connection| (shortage == Shortage::DrawOnReserve).then_some(connection);
                descriptors::with_reserve(|| accept(listener.get_ref()).map(keep))
            }
            Err(error) => Err(error),
        };
        match outcome {
            Ok(Some(connection)) => return connection,
            Err(error) if error.kind() != io::ErrorKind::WouldBlock => {
                log::warn!("cannot accept a connection: {error}");
                Timer::after(ACCEPT_PAUSE).await;
            }
            _ => {}
        }
        // Without a descriptor, `accept` fails even when nobody is there.
        let _ = listener.readable().await;
    }
}

pub fn with_loopback(addresses: &[IpAddr]) -> Vec<IpAddr> {
    let loopback = IpAddr::from(Ipv4Addr::LOCALHOST);
    addresses.iter().copied().filter(|&address| address != loopback).chain([loopback]).collect()
}

/// Listens on loopback and `only`, or everywhere if that is empty.
pub fn bind(only: &[IpAddr], port: u16) -> io::Result<Vec<Async<TcpListener>>> {
    let listen = |address: IpAddr| Async::new(TcpListener::bind((address, port))?);
    if !only.is_empty() {
        return with_loopback(only).into_iter().map(listen).collect();
    }
    // IPv6 may be missing, or may take IPv4 too.
    match (listen(Ipv6Addr::UNSPECIFIED.into()), Ipv4Addr::UNSPECIFIED.into()) {
        (Ok(both), _) if !sockopt::ipv6_v6only(&both)? => Ok(vec![both]),
        (Ok(ipv6), ipv4) => Ok(vec![ipv6, listen(ipv4)?]),
        (Err(error), _) if error.kind() == io::ErrorKind::AddrInUse => Err(error),
        (Err(_), ipv4) => Ok(vec![listen(ipv4)?]),
    }
}

/// Gives `start` each connection, as one of the few that may be unauthenticated.
pub(super) async fn for_each_caller(listener: Async<TcpListener>, start: impl Fn(Async<TcpStream>, Rc<Caller>)) {
    let unauthenticated = Unauthenticated::default();
    loop {
        let (stream, from) = next_connection(&listener, TcpListener::accept, Shortage::Close).await;
        if let Ok(stream) = Async::new(stream) {
            start(stream, unauthenticated.enter(from.ip()));
        }
        // Under a flood, earlier connections get their turn before they can be dropped.
        future::yield_now().await;
    }
}

/// Connections outlive the listener.
pub async fn accept(socket: Async<TcpListener>, tls: &'static Tls, routes: impl Routes, executor: &LocalExecutor<'_>) {
    let start = |stream, caller| {
        executor.spawn(recovery::contain(Box::pin(serve(stream, caller, tls, routes.clone())))).detach();
    };
    for_each_caller(socket, start).await;
}

async fn serve(stream: Async<TcpStream>, caller: Rc<Caller>, tls: &Tls, routes: impl Routes) {
    let serving = async {
        if let Some(stream) = Box::pin(open(stream, &caller, tls)).await {
            Box::pin(http::serve(stream, Rc::clone(&caller), routes)).await;
        }
    };
    future::or(caller.must_drop(), serving).await;
}

/// As [`serve`], for plain text that comes through no socket.
pub(crate) async fn serve_stream(stream: Box<dyn Stream>, from: IpAddr, routes: impl Routes) {
    let caller = Unauthenticated::default().enter(from);
    future::or(caller.must_drop(), http::serve(stream, Rc::clone(&caller), routes)).await;
}

/// Readies a new connection, and says whether it has TLS: no HTTP request begins as a handshake does.
pub(super) async fn detect_tls(stream: &Async<TcpStream>) -> Option<bool> {
    const TLS_HANDSHAKE: u8 = 22;
    tune(stream.get_ref()).ok()?;
    let mut first = [0];
    stream.peek(&mut first).await.ok()?;
    Some(first == [TLS_HANDSHAKE])
}

async fn open(stream: Async<TcpStream>, caller: &Caller, tls: &Tls) -> Option<Box<dyn Stream>> {
    let has_tls = detect_tls(&stream).await?;
    // Unlike `Async`, this stream shuts our side when closed, so that a response ends while we wait for the
    // peer to hang up.
    let stream = smol::net::TcpStream::from(stream);
    if !has_tls {
        return Some(Box::new(stream));
    }
    let acceptor = tls.acceptor().inspect_err(|error| log::warn!("cannot offer TLS: {error:#}")).ok()?;
    let stream = acceptor.accept(stream).await.ok()?;
    caller.is_encrypted.set(true);
    Some(Box::new(stream))
}

/// The kernel notices a dead peer within a minute, without waking us. Silence takes 27 s to count, and a
/// message that is sent just before then starts that time anew.
pub(super) fn tune(stream: &TcpStream) -> io::Result<()> {
    stream.set_nodelay(true)?;
    sockopt::set_socket_keepalive(stream, true)?;
    sockopt::set_tcp_keepidle(stream, Duration::from_secs(15))?;
    sockopt::set_tcp_keepintvl(stream, Duration::from_secs(4))?;
    sockopt::set_tcp_keepcnt(stream, 3)?;
    #[cfg(target_os = "linux")]
    sockopt::set_tcp_user_timeout(stream, 27_000)?;
    Ok(())
}
