//! One connection's bounded queue of updates. A slow device is cut off, and delays nobody.

use std::cell::Cell;
use std::rc::Rc;

use smol::channel::{self, Receiver, Sender};

use crate::net::Refusal;
use clv_core::relay::Update;

/// On top of the history that the relay keeps: the first device to join gets all of that in one burst from the disk.
const MOST_QUEUED_BYTES: usize = 4 << 20;

/// Why the daemon ends a connection.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cut {
    Refused(Refusal),
    TooSlow,
    /// The device has opened too many others since.
    Replaced,
}

/// The daemon's end.
pub struct Outlet {
    updates: Sender<Update>,
    queued: Rc<Cell<usize>>,
    journal_bytes: Cell<usize>,
    cut: Sender<Cut>,
}

/// The adapter's end.
pub struct Updates {
    updates: Receiver<Update>,
    queued: Rc<Cell<usize>>,
    cut: Receiver<Cut>,
}

pub fn queue() -> (Outlet, Updates) {
    let (updates, cut, queued) = (channel::unbounded(), channel::bounded(1), Rc::default());
    (
        Outlet { updates: updates.0, queued: Rc::clone(&queued), journal_bytes: Cell::new(0), cut: cut.0 },
        Updates { updates: updates.1, queued, cut: cut.1 },
    )
}

impl Outlet {
    pub fn send(&self, update: Update) {
        self.queued.update(|queued| queued + update.weight());
        if let Update::Entry(numbered) = &update {
            self.journal_bytes.set(numbered.journal_bytes);
        }
        if self.queued.get() > MOST_QUEUED_BYTES + self.journal_bytes.get() {
            self.cut(Cut::TooSlow);
        }
        let _ = self.updates.try_send(update);
    }

    pub fn cut(&self, why: Cut) {
        let _ = self.cut.try_send(why);
        self.updates.close();
    }
}

impl Updates {
    /// Race all else against this, as a send to a stalled device never ends.
    pub async fn cut(&self) -> Cut {
        self.cut.recv().await.unwrap_or(Cut::Replaced)
    }

    pub async fn next(&self) -> Update {
        let Ok(update) = self.updates.recv().await else { return std::future::pending().await };
        self.queued.update(|queued| queued - update.weight());
        update
    }
}
