//! Connections that have shown no token yet: few, and not for long.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::net::IpAddr;
use std::rc::Rc;
use std::time::Duration;

use smol::channel::{self, Receiver, Sender};

use crate::host::addresses;
use crate::host::clock::within;

const SEATS: usize = 64;
pub(super) const TIME_TO_AUTHENTICATE: Duration = Duration::from_secs(10);

/// Why a token gets nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusal {
    Unknown,
    Revoked,
    /// We cannot tell who is paired just now. The device must keep its token, and try again.
    LockedOut,
}

/// A token that a caller has shown, and how it fared then.
#[derive(Clone)]
pub struct Claim {
    pub token_hash: Rc<str>,
    pub refusal: Option<Refusal>,
}

/// The other end of a connection.
pub struct Caller {
    pub address: IpAddr,
    /// Of the request that is being served.
    pub claim: RefCell<Option<Claim>>,
    /// The code that we closed its WebSocket with, once it has answered that and so has all that came before.
    pub confirmed_close: Cell<Option<u16>>,
    pub(super) is_encrypted: Cell<bool>,
    is_admitted: Cell<bool>,
    /// Closed when the caller leaves the lobby, one way or the other.
    seat: (Sender<()>, Receiver<()>),
}

impl Caller {
    /// It has shown a good token, and may stay.
    pub fn admit(&self) {
        self.is_admitted.set(true);
        self.seat.0.close();
    }

    pub fn is_encrypted(&self) -> bool {
        self.is_encrypted.get()
    }

    /// Whether a token may come from here. `lacks_tls`: its app cannot do better than plain text.
    pub fn may_send_token(&self, lacks_tls: bool) -> bool {
        self.is_encrypted.get() || self.address.is_loopback() || lacks_tls && addresses::is_private(self.address)
    }

    /// Resolves when it has left the lobby, or has had to make room there.
    pub(super) async fn unseated(&self) {
        let _ = self.seat.1.recv().await;
    }

    /// Resolves when the connection must be dropped, which is never once admitted.
    pub(super) async fn turned_away(&self) {
        within(TIME_TO_AUTHENTICATE, self.unseated()).await;
        if self.is_admitted.get() {
            std::future::pending().await
        }
    }
}

impl Drop for Caller {
    fn drop(&mut self) {
        self.seat.0.close();
    }
}

pub struct Unauthenticated {
    size: usize,
    seats: RefCell<VecDeque<(IpAddr, Sender<()>)>>,
}

impl Default for Unauthenticated {
    fn default() -> Self {
        Self::of_size(SEATS)
    }
}

impl Unauthenticated {
    pub fn of_size(size: usize) -> Self {
        Self { size, seats: RefCell::default() }
    }

    /// A full lobby drops the oldest caller from the busiest address, so a flood locks nobody out.
    pub fn enter(&self, address: IpAddr) -> Rc<Caller> {
        let mut seats = self.seats.borrow_mut();
        seats.retain(|(_, seat)| !seat.is_closed());
        if seats.len() >= self.size {
            let crowd = |address| seats.iter().filter(|(other, _)| *other == address).count();
            let evicted = (0..seats.len()).rev().max_by_key(|&index| crowd(seats[index].0));
            if let Some((_, seat)) = evicted.and_then(|index| seats.remove(index)) {
                seat.close();
            }
        }
        let (address, seat) = (address.to_canonical(), channel::bounded(1));
        seats.push_back((address, seat.0.clone()));
        Rc::new(Caller {
            address,
            claim: RefCell::default(),
            confirmed_close: Cell::default(),
            is_encrypted: Cell::new(false),
            is_admitted: Cell::new(false),
            seat,
        })
    }
}
