//! Carries a follow-up to its session and waits for the receipt.

use std::io;
use std::os::unix::net::UnixStream;

use smol::Async;
use smol::io::AsyncWriteExt;

use super::{Daemon, sockets};
use crate::claude::Letter;
use crate::host::clock::within;
use crate::relay::{Delivery, Entry, Event, FollowUp, Receipt, SessionEvent};

impl Daemon {
    pub(super) async fn follow_up_for_device(&'static self, FollowUp { session, device, id, text }: FollowUp) {
        let receipt = self.follow_up(&session, &text).await;
        self.feed(Event::Session(session, SessionEvent::Told(Entry::Receipt { device, id, receipt })));
    }

    pub(super) async fn follow_up(&'static self, session: &str, text: &str) -> Receipt {
        let prepared = self.with_claude(|claude| claude.prepare_follow_up(session, text));
        let receipt = match prepared {
            Ok(letter) => within(letter.patience, deliver(&letter)).await.unwrap_or(letter.otherwise),
            Err(receipt) => receipt,
        };
        self.with_claude(|claude| claude.end_follow_up(session));
        receipt
    }
}

async fn deliver(letter: &Letter) -> Receipt {
    match post(letter).await {
        Ok(()) => letter.receipt.recv().await.unwrap_or_else(|_| Delivery::Failed.because("The session has ended.")),
        Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::ConnectionRefused) => {
            Delivery::Failed.because("Cannot reach the session: it no longer takes messages.")
        }
        Err(error) => Delivery::Failed.because(format!("Cannot reach the session: {error}.")),
    }
}

async fn post(letter: &Letter) -> io::Result<()> {
    let socket = Async::<UnixStream>::connect(&letter.socket).await?;
    sockets::own(socket.into_inner()?)?.write_all(&letter.bytes).await
}
