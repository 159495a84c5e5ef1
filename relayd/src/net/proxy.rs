//! Pipes connections to another machine's device port, byte for byte.

use std::cell::Cell;
use std::io;
use std::net::{IpAddr, Shutdown, SocketAddr, TcpListener, TcpStream, ToSocketAddrs};
use std::rc::Rc;
use std::time::Duration;

use smol::{Async, LocalExecutor, future};

use super::unauthenticated::{TIME_TO_AUTHENTICATE, Unauthenticated};
use super::{Caller, listener};
use crate::host::clock::within;
use crate::host::thread;

const MOST_CONNECTIONS: usize = 100;
const TIME_TO_DIAL: Duration = Duration::from_secs(5);

pub struct Proxy {
    host: String,
    port: u16,
    /// The connections that the upstream has kept.
    established: Unauthenticated,
    was_up: Cell<bool>,
}

impl Proxy {
    pub fn new(host: String, port: u16) -> Self {
        Self { host, port, established: Unauthenticated::of_size(MOST_CONNECTIONS), was_up: Cell::new(true) }
    }

    pub async fn accept<'a>(&'a self, listener: Async<TcpListener>, executor: &LocalExecutor<'a>) {
        listener::for_each_caller(listener, |stream, caller| executor.spawn(self.serve(stream, caller)).detach()).await;
    }

    async fn serve(&self, device: Async<TcpStream>, caller: Rc<Caller>) {
        let opening = async {
            let is_tls = listener::detect_tls(&device).await?;
            // The upstream takes everyone for us, so the rule on plain text must be kept here.
            if is_tls || caller.may_send_token(true) { self.dial().await } else { None }
        };
        let must_drop = async {
            caller.must_drop().await;
            None
        };
        let Some(upstream) = future::or(must_drop, opening).await else { return };
        let up = async {
            if smol::io::copy(&device, &upstream).await.is_ok() && upstream.get_ref().shutdown(Shutdown::Write).is_ok()
            {
                future::pending().await
            }
        };
        let down = async { _ = smol::io::copy(&upstream, &device).await };
        future::or(self.evicted(&caller), future::or(up, down)).await;
    }

    /// Resolves when the connection must make room. We see no tokens, but the upstream soon drops a caller without one.
    async fn evicted(&self, caller: &Caller) {
        if within(TIME_TO_AUTHENTICATE + TIME_TO_DIAL, caller.slot_closed()).await.is_none() {
            caller.admit();
            self.established.enter(caller.address).slot_closed().await;
        }
    }

    /// Looks the upstream up anew each time, as it may have moved. Logs when it goes and when it is back.
    pub async fn dial(&self) -> Option<Async<TcpStream>> {
        let (host, port, dialled) = (&self.host, self.port, self.try_each_address().await);
        match (&dialled, self.was_up.replace(dialled.is_ok())) {
            (Err(error), true) => log::warn!("cannot reach port {port} of {host}: {error}; is a device paired there?"),
            (Ok(_), false) => log::info!("{host} answers"),
            _ => {}
        }
        dialled.ok()
    }

    async fn try_each_address(&self) -> io::Result<Async<TcpStream>> {
        let (host, port) = (self.host.clone(), self.port);
        let addresses: Vec<SocketAddr> = match host.parse::<IpAddr>() {
            Ok(ip) => vec![(ip, port).into()],
            Err(_) => thread::run(move || (host, port).to_socket_addrs()).await?.collect(),
        };
        let mut outcome = Err(io::ErrorKind::HostUnreachable.into());
        for address in addresses {
            let dialled = within(TIME_TO_DIAL, Async::<TcpStream>::connect(address)).await;
            outcome = dialled.unwrap_or_else(|| Err(io::ErrorKind::TimedOut.into()));
            if let Ok(stream) = &outcome {
                listener::tune(stream.get_ref())?;
                break;
            }
        }
        outcome
    }
}
