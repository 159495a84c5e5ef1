//! Pipes connections to another machine's device port, byte for byte.

use std::cell::Cell;
use std::io;
use std::net::{IpAddr, Shutdown, SocketAddr, TcpListener, TcpStream, ToSocketAddrs};
use std::time::Duration;

use smol::{Async, LocalExecutor, Timer, future};

use super::listener::{self, ACCEPT_PAUSE};
use super::lobby::Lobby;
use super::{Caller, within};
use crate::host::thread;

const MOST_CONNECTIONS: usize = 100;
const TIME_TO_DIAL: Duration = Duration::from_secs(5);

pub struct Proxy {
    host: String,
    port: u16,
    connections: Cell<usize>,
    was_up: Cell<bool>,
}

impl Proxy {
    pub fn new(host: String, port: u16) -> Self {
        Self { host, port, connections: Cell::new(0), was_up: Cell::new(true) }
    }

    pub async fn accept<'a>(&'a self, listener: Async<TcpListener>, executor: &LocalExecutor<'a>) {
        let lobby = Lobby::default();
        loop {
            match listener.accept().await {
                Ok((stream, from)) => {
                    let caller = lobby.enter(from.ip());
                    executor
                        .spawn(async move { future::or(caller.turned_away(), self.serve(stream, &caller)).await })
                        .detach();
                }
                Err(error) => {
                    log::warn!("cannot accept a connection: {error}");
                    Timer::after(ACCEPT_PAUSE).await;
                }
            }
            future::yield_now().await;
        }
    }

    async fn serve(&self, device: Async<TcpStream>, caller: &Caller) {
        // The upstream takes everyone for us, so the rule on plain text must be kept here.
        let is_welcome = listener::sniff(&device).await.is_some_and(|is_tls| is_tls || caller.may_send_token(true));
        if !is_welcome || self.connections.get() == MOST_CONNECTIONS {
            return;
        }
        // From here on, the upstream drops those who show no token.
        caller.admit();
        self.connections.update(|count| count + 1);
        if let Some(upstream) = self.dial().await {
            let up = async {
                if smol::io::copy(&device, &upstream).await.is_ok()
                    && upstream.get_ref().shutdown(Shutdown::Write).is_ok()
                {
                    future::pending().await
                }
            };
            future::or(up, async { _ = smol::io::copy(&upstream, &device).await }).await;
        }
        self.connections.update(|count| count - 1);
    }

    /// Looked up anew each time, as the upstream may have moved. Logs when it goes and when it is back.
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
