//! Carries a follow-up to its session, and follows it until the model has it or never will.

use std::io;
use std::os::unix::net::UnixStream;
use std::time::Duration;

use smol::Async;
use smol::channel::Receiver;
use smol::io::AsyncWriteExt;

use super::{Daemon, sockets};
use crate::agents::claude::InboxRequest;
use crate::host::clock::within;
use clv_core::relay::{Delivery, Entry, Event, FollowUp, FollowUpState, Receipt, SessionEvent, Tracking};

/// For a message that was not confirmed in time.
const TIME_TO_APPEAR: Duration = Duration::from_secs(60);
const NEVER_APPEARED: Tracking = Tracking { state: FollowUpState::Dropped, message: "The session gave no sign of it." };
const REFUSED: Tracking = Tracking { state: FollowUpState::Dropped, message: "Your settings refuse such messages." };

struct Sent {
    receipt: Receipt,
    /// What the receipt was made from, if it came in time.
    first_step: Option<Tracking>,
    /// `None` if the message never left.
    later_steps: Option<Receiver<Tracking>>,
}

impl Daemon {
    pub(super) async fn follow_up_for_device(&'static self, FollowUp { session, device, id, text }: FollowUp) {
        let tell = |entry| self.feed(Event::Session(session.clone(), SessionEvent::Entry(entry)));
        let Sent { receipt, first_step: mut step, later_steps } = self.send_follow_up(&session, &text).await;
        let silence = if receipt.status == Delivery::Refused { REFUSED } else { NEVER_APPEARED };
        tell(Entry::Receipt { device: device.clone(), id: id.clone(), receipt });
        if let Some(steps) = later_steps {
            if step.is_none() {
                step = within(TIME_TO_APPEAR, steps.recv()).await.unwrap_or(Ok(silence)).ok();
            }
            while let Some(tracking) = step {
                tell(Entry::Tracking { device: device.clone(), id: id.clone(), tracking });
                step = if tracking.state.is_final() { None } else { steps.recv().await.ok() };
            }
        }
        self.with_claude(|claude| claude.end_follow_up(&session));
    }

    pub(super) async fn follow_up(&'static self, session: &str, text: &str) -> Receipt {
        let receipt = self.send_follow_up(session, text).await.receipt;
        self.with_claude(|claude| claude.end_follow_up(session));
        receipt
    }

    async fn send_follow_up(&'static self, session: &str, text: &str) -> Sent {
        let unsent = |receipt| Sent { receipt, first_step: None, later_steps: None };
        let letter = match self.with_claude(|claude| claude.prepare_follow_up(session, text)) {
            Ok(letter) => letter,
            Err(receipt) => return unsent(receipt),
        };
        match within(letter.patience, deliver(&letter)).await {
            Some(Ok(step)) => Sent { receipt: step.receipt(), first_step: Some(step), later_steps: Some(letter.steps) },
            Some(Err(receipt)) => unsent(receipt),
            None => Sent { receipt: letter.otherwise, first_step: None, later_steps: Some(letter.steps) },
        }
    }
}

async fn deliver(letter: &InboxRequest) -> Result<Tracking, Receipt> {
    match post(letter).await {
        Ok(()) => letter.steps.recv().await.map_err(|_| {
            Delivery::Unconfirmed.because("The session was hidden before it confirmed it. It may still arrive.")
        }),
        Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::ConnectionRefused) => {
            Err(Delivery::Failed.because("Cannot reach the session: it no longer takes messages."))
        }
        Err(error) => Err(Delivery::Failed.because(format!("Cannot reach the session: {error}."))),
    }
}

async fn post(letter: &InboxRequest) -> io::Result<()> {
    let socket = Async::<UnixStream>::connect(&letter.socket).await?;
    sockets::own(socket.into_inner()?)?.write_all(&letter.bytes).await
}
