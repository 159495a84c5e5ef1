//! Connections that have shown no token yet: few, and not for long.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::net::IpAddr;
use std::rc::Rc;
use std::time::Duration;

use smol::channel::{self, Receiver, Sender};

use crate::host::addresses;
use crate::host::clock::within;

const MOST_WAITING: usize = 64;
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
    /// The token of the request that is being served.
    pub claim: RefCell<Option<Claim>>,
    /// The code that we closed its WebSocket with, once it has answered that and so has all that came before.
    pub confirmed_close: Cell<Option<u16>>,
    pub(super) is_encrypted: Cell<bool>,
    is_admitted: Cell<bool>,
    /// Closed when the caller is admitted, evicted or gone.
    slot: (Sender<()>, Receiver<()>),
}

impl Caller {
    /// The caller has shown a good token, and may stay.
    pub fn admit(&self) {
        self.is_admitted.set(true);
        self.slot.0.close();
    }

    pub fn is_admitted(&self) -> bool {
        self.is_admitted.get()
    }

    pub fn is_encrypted(&self) -> bool {
        self.is_encrypted.get()
    }

    /// Whether a token may come over this connection. `lacks_tls`: the device's app cannot do better than plain text.
    pub fn may_send_token(&self, lacks_tls: bool) -> bool {
        self.is_encrypted.get() || self.address.is_loopback() || lacks_tls && addresses::is_private(self.address)
    }

    /// Resolves when the caller is admitted, or evicted to make room.
    pub(super) async fn slot_closed(&self) {
        let _ = self.slot.1.recv().await;
    }

    /// Resolves when the connection must be dropped, which is never once admitted.
    pub(super) async fn must_drop(&self) {
        within(TIME_TO_AUTHENTICATE, self.slot_closed()).await;
        if self.is_admitted.get() {
            std::future::pending().await
        }
    }
}

impl Drop for Caller {
    fn drop(&mut self) {
        self.slot.0.close();
    }
}

pub struct Unauthenticated {
    size: usize,
    waiting: RefCell<VecDeque<(IpAddr, Sender<()>)>>,
}

impl Default for Unauthenticated {
    fn default() -> Self {
        Self::of_size(MOST_WAITING)
    }
}

impl Unauthenticated {
    pub fn of_size(size: usize) -> Self {
        Self { size, waiting: RefCell::default() }
    }

    /// When full, this drops the oldest caller from the busiest address, so a flood locks nobody out.
    pub fn enter(&self, address: IpAddr) -> Rc<Caller> {
        let mut waiting = self.waiting.borrow_mut();
        waiting.retain(|(_, slot)| !slot.is_closed());
        if waiting.len() >= self.size {
            let count_from = |address| waiting.iter().filter(|(other, _)| *other == address).count();
            let evicted = (0..waiting.len()).rev().max_by_key(|&index| count_from(waiting[index].0));
            if let Some((_, slot)) = evicted.and_then(|index| waiting.remove(index)) {
                slot.close();
            }
        }
        let (address, slot) = (address.to_canonical(), channel::bounded(1));
        waiting.push_back((address, slot.0.clone()));
        Rc::new(Caller {
            address,
            claim: RefCell::default(),
            confirmed_close: Cell::default(),
            is_encrypted: Cell::new(false),
            is_admitted: Cell::new(false),
            slot,
        })
    }
}
