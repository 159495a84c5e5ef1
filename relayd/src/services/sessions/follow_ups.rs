//! Hands follow-ups to the agents, passes on what becomes of them, and cancels those that still wait.

use clv_core::protocol::ReplyBody;
use clv_core::relay::{DeviceId, Entry, Event, FollowUp, Receipt, SessionEvent, SessionId};
use smol::channel::{self, Receiver, Sender};

use super::Sessions;
use crate::agents::{FollowUpNews, Input};

/// A follow-up that waits to be typed, for as long as `cancel` is open.
pub struct Cancellable {
    session: SessionId,
    device: DeviceId,
    id: String,
    cancel: Sender<()>,
}

impl Sessions {
    pub(super) fn may_type(&self) -> bool {
        self.context.config.type_and_start != Some(false)
    }

    pub async fn follow_up(&'static self, session: &str, text: &str) -> Receipt {
        receipt_in(self.send_follow_up(session, text, None).recv().await.ok())
    }

    /// `on_typed` is called if it is entered at the session's terminal.
    pub async fn follow_up_for_device(&'static self, follow_up: FollowUp, on_typed: impl Fn(&FollowUp)) {
        let FollowUp { session, device, id, text, as_user } = &follow_up;
        let tell = |entry| self.dispatcher.feed(Event::Session(session.clone(), SessionEvent::Entry(entry)));
        let cancel = (*as_user && self.may_type()).then(|| self.make_cancellable(&follow_up));
        let mut news = self.send_follow_up(session, text, cancel);
        let mut first = news.recv().await.ok();
        if matches!(first, Some(FollowUpNews::CannotType)) {
            news = self.send_follow_up(session, text, None);
            first = news.recv().await.ok();
        }
        tell(Entry::Receipt { device: device.clone(), id: id.clone(), receipt: receipt_in(first) });
        while let Ok(next) = news.recv().await {
            match next {
                FollowUpNews::Step(tracking) => {
                    tell(Entry::Tracking { device: device.clone(), id: id.clone(), tracking })
                }
                FollowUpNews::Typed => on_typed(&follow_up),
                FollowUpNews::Receipt(_) | FollowUpNews::CannotType => {}
            }
        }
    }

    pub fn cancel_follow_up(&self, session: &str, device: &DeviceId, id: &str) -> Result<ReplyBody, String> {
        if self.cancel_where(|it| *it.session == *session && it.device == *device && it.id == id) {
            return Ok(ReplyBody::Nothing {});
        }
        Err("That message no longer waits here, so it cannot be taken back.".into())
    }

    pub fn cancel_follow_ups_from(&self, is_revoked: impl Fn(&DeviceId) -> bool) {
        self.cancel_where(|it| is_revoked(&it.device));
    }

    /// Says whether any still waited.
    fn cancel_where(&self, which: impl Fn(&Cancellable) -> bool) -> bool {
        let mut all = self.cancellable.borrow_mut();
        all.extract_if(.., |it| which(it)).filter(|it| it.cancel.try_send(()).is_ok()).count() > 0
    }

    fn make_cancellable(&self, FollowUp { session, device, id, .. }: &FollowUp) -> Receiver<()> {
        let (cancel, cancelled) = channel::bounded(1);
        let mut all = self.cancellable.borrow_mut();
        all.retain(|it| !it.cancel.is_closed());
        all.push(Cancellable { session: session.clone(), device: device.clone(), id: id.clone(), cancel });
        cancelled
    }

    fn send_follow_up(
        &'static self,
        session: &str,
        text: &str,
        as_user: Option<Receiver<()>>,
    ) -> Receiver<FollowUpNews> {
        let (news, receiver) = channel::unbounded();
        self.tell_agents(&Input::FollowUp { session, text, as_user: as_user.as_ref(), news: &news });
        receiver
    }
}

/// An agent that does not know the session says nothing.
fn receipt_in(first: Option<FollowUpNews>) -> Receipt {
    match first {
        Some(FollowUpNews::Receipt(receipt)) => receipt,
        _ => Receipt::session_ended(),
    }
}
