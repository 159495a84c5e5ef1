//! The device port, which is open only while a device is paired, or a revoked one has yet to learn of it.

use std::net::{IpAddr, Ipv4Addr, SocketAddr, TcpListener};

use anyhow::{Context, Result};
use smol::{Async, Task};

use super::Daemon;
use crate::devices::Router;
use crate::host::addresses;
use crate::net::listener;
use crate::store::devices::Devices;

#[derive(Default)]
pub struct Port {
    pub number: Option<u16>,
    pub listening: Vec<(SocketAddr, Task<()>)>,
    /// Tailscale is to forward to it: a device is paired, or an awaited one returns that way.
    pub is_published: bool,
}

impl Port {
    /// Its number, while we listen.
    pub fn open(&self) -> Option<u16> {
        self.number.filter(|_| !self.listening.is_empty())
    }
}

impl Daemon {
    pub(super) fn advertised_host(&self) -> String {
        self.config.host.clone().unwrap_or_else(addresses::lan_host)
    }

    pub(super) fn open_port(&'static self, stored: &Devices) -> Result<()> {
        self.wake_ways.send();
        let port = &mut *self.port.borrow_mut();
        port.is_published = !stored.devices.is_empty() || stored.awaited.iter().any(|it| it.device.public.is_some());
        let held = stored.port.filter(|_| stored.paired_and_awaited().next().is_some());
        let number = match self.config.port {
            Some(0) => match held.or(port.number) {
                Some(number) => Some(number),
                None => Some(TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?.local_addr()?.port()),
            },
            asked => asked.or(held),
        };
        if held.is_none() || number != port.number {
            port.listening.clear();
        }
        port.number = number;
        let Some((number, held)) = number.zip(held).filter(|_| port.listening.is_empty()) else { return Ok(()) };
        if number != held {
            log::warn!(
                "paired devices dial port {held}, not {number}; `clv pair NAME --replace` gives them the new one"
            );
        }

        let only = self.config.host.as_deref().map(addresses::own_addresses).unwrap_or_default();
        let listeners = listener::bind(&only, number).with_context(|| {
            format!("cannot listen on port {number}; stop the program that has it, or use --port and pair again")
        })?;
        port.listening = listeners.into_iter().map(|listener| self.serve_devices(listener)).collect::<Result<_>>()?;
        Ok(())
    }

    /// Listens on loopback and `own`, which the configured host now stands for. Says whether that worked.
    ///
    /// With none, all stays as it is: a socket works again once its address is back.
    pub(super) async fn move_port(&'static self, own: &[IpAddr]) -> bool {
        let wanted = listener::with_loopback(own);
        let is_stale = |(address, _): &mut (SocketAddr, _)| !wanted.contains(&address.ip());
        let Some(number) = self.port.borrow().open().filter(|_| !own.is_empty()) else { return true };
        let stale: Vec<_> = self.port.borrow_mut().listening.extract_if(.., is_stale).collect();
        for (_, task) in stale {
            task.cancel().await;
        }
        let (port, mut is_whole) = (&mut *self.port.borrow_mut(), true);
        for address in wanted.iter().map(|&ip| SocketAddr::new(ip, number)) {
            if port.number == Some(number) && port.listening.iter().all(|(bound, _)| *bound != address) {
                match Async::<TcpListener>::bind(address).map_err(Into::into).and_then(|it| self.serve_devices(it)) {
                    Ok(listening) => port.listening.push(listening),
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

    /// For the daemon's end. A successor may start once we give our lock up, which is before this process has gone.
    pub(super) async fn close_port(&self) {
        for (_, task) in self.port.take().listening {
            self.executor.run(task.cancel()).await;
        }
    }

    /// Listens until the task is dropped.
    pub(super) fn serve_devices(&'static self, socket: Async<TcpListener>) -> Result<(SocketAddr, Task<()>)> {
        let address = socket.get_ref().local_addr()?;
        Ok((address, self.executor.spawn(listener::accept(socket, &self.tls, Router::new(self), &self.executor))))
    }
}
