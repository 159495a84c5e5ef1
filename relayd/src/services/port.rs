//! The device port, which is open only while a device is paired, or a revoked one has yet to learn of it.

use std::cell::{Cell, OnceCell, RefCell};
use std::net::{IpAddr, Ipv4Addr, SocketAddr, TcpListener};

use anyhow::{Context as _, Result};
use smol::{Async, Task};

use super::context::{Context, Wakeup, keep};
use crate::host::{addresses, thread};
use crate::net::listener;
use crate::store::devices::Devices;

/// Dropping the task closes the socket.
pub type Listening = (SocketAddr, Task<()>);
type Server = Box<dyn Fn(Async<TcpListener>) -> Task<()>>;

pub struct Port {
    context: &'static Context,
    server: OnceCell<Server>,
    number: Cell<Option<u16>>,
    listening: RefCell<Vec<Listening>>,
    /// Tailscale is to forward to the port: a device is paired, or an awaited one returns that way.
    is_published: Cell<bool>,
    /// Those of our addresses that the configured host stood for when it was last looked up.
    host_addresses: RefCell<Option<Vec<IpAddr>>>,
    pub changed: Wakeup,
}

impl Port {
    pub fn new(context: &'static Context) -> &'static Self {
        let (server, number, listening, is_published, host_addresses, changed) = Default::default();
        keep(Self { context, server, number, listening, is_published, host_addresses, changed })
    }

    pub fn set_server(&self, server: impl Fn(Async<TcpListener>) -> Task<()> + 'static) {
        self.server.get_or_init(|| Box::new(server));
    }

    /// Known once a device is paired or a port was asked for.
    pub fn number(&self) -> Option<u16> {
        self.number.get()
    }

    pub fn addresses(&self) -> Vec<SocketAddr> {
        self.listening.borrow().iter().map(|(address, _)| *address).collect()
    }

    pub fn open_number(&self) -> Option<u16> {
        self.number().filter(|_| !self.listening.borrow().is_empty())
    }

    pub fn published_number(&self) -> Option<u16> {
        self.open_number().filter(|_| self.is_published.get())
    }

    /// Opens, moves or closes the port, as the list of devices needs.
    pub fn apply(&self, stored: &Devices) -> Result<()> {
        self.changed.send();
        self.is_published.set(!stored.devices.is_empty() || stored.awaited.iter().any(|it| it.device.public.is_some()));
        let held = stored.port.filter(|_| stored.paired_and_awaited().next().is_some());
        let number = match (self.context.config.port, held.or(self.number())) {
            (Some(0), None) => Some(TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?.local_addr()?.port()),
            (Some(0), known) => known,
            (asked, _) => asked.or(held),
        };
        if self.number.replace(number) != number || held.is_none() {
            self.listening.take();
        }
        let Some((number, held)) = number.zip(held).filter(|_| self.open_number().is_none()) else { return Ok(()) };
        if number != held {
            log::warn!(
                "paired devices dial port {held}, not {number}; `clv pair NAME --replace` gives them the new one"
            );
        }
        let only = match self.context.config.host.as_deref() {
            None => Vec::new(),
            Some(address) if address.parse::<IpAddr>().is_ok() => addresses::own_addresses(address),
            // A name server may be slow, so loopback must do until `follow_host` has the answer.
            Some(_) => self.host_addresses.borrow().clone().unwrap_or_else(|| vec![Ipv4Addr::LOCALHOST.into()]),
        };
        self.listen(&only, number)
    }

    fn listen(&self, only: &[IpAddr], number: u16) -> Result<()> {
        let sockets = listener::bind(only, number).with_context(|| {
            format!("cannot listen on port {number}; stop the program that has it, or run `clv setup --port PORT` and pair again")
        })?;
        self.listening.replace(sockets.into_iter().map(|socket| self.serve(socket)).collect::<Result<_>>()?);
        Ok(())
    }

    /// Looks the configured host up, and listens on what it now stands for. Says whether that worked.
    pub async fn follow_host(&self) -> bool {
        let Some(host) = self.context.config.host.clone() else { return true };
        let is_name = host.parse::<IpAddr>().is_err();
        let own = thread::run(move || addresses::own_addresses(&host)).await;
        let is_first_answer = self.host_addresses.replace(Some(own.clone())).is_none() && is_name;
        let Some(number) = self.open_number() else { return true };
        if own.is_empty() && is_first_answer {
            self.close_where(|_| true).await;
            return self.listen(&[], number).inspect_err(|error| log::warn!("{error:#}")).is_ok();
        }
        // With no address all stays as it is: a socket works again once its address is back.
        own.is_empty() || self.move_to(&own, number).await
    }

    async fn move_to(&self, own: &[IpAddr], number: u16) -> bool {
        let (wanted, mut is_whole) = (listener::with_loopback(own), true);
        self.close_where(|address| !wanted.contains(&address.ip())).await;
        for address in wanted.iter().map(|&ip| SocketAddr::new(ip, number)) {
            if self.number() == Some(number) && !self.addresses().contains(&address) {
                match Async::<TcpListener>::bind(address).map_err(Into::into).and_then(|socket| self.serve(socket)) {
                    Ok(listening) => self.listening.borrow_mut().push(listening),
                    // As while a new IPv6 address is still being checked for duplicates.
                    Err(error) => {
                        log::info!("cannot listen on {address} yet: {error}");
                        is_whole = false;
                    }
                }
            }
        }
        is_whole
    }

    /// Unlike dropping them, this waits until the sockets are closed, so that their port is free.
    pub async fn close_where(&self, is_stale: impl Fn(&SocketAddr) -> bool) {
        let stale: Vec<_> = self.listening.borrow_mut().extract_if(.., |(address, _)| is_stale(address)).collect();
        for (_, task) in stale {
            task.cancel().await;
        }
    }

    pub fn serve(&self, socket: Async<TcpListener>) -> Result<Listening> {
        Ok((socket.get_ref().local_addr()?, self.server.get().context("the port has no server")?(socket)))
    }
}
