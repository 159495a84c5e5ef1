//! Keeps a session readable for a day after it has ended.

use std::cell::RefCell;
use std::time::Duration;

use clv_core::relay::{Event, Source};
use jiff::Timestamp;
use smol::{Timer, future};

use super::context::{Context, Wakeup, keep};
use super::dispatcher::Dispatcher;
use super::privacy::PrivacyJudge;
use super::saver::Saver;
use crate::host::thread;
use crate::privacy::Verdict;
use crate::store::Document;
use crate::store::recent::{EndedSession, Recent};

const LIFE_MS: i64 = 24 * 3600 * 1000;
const MOST_SESSIONS: usize = 30;

pub struct RecentSessions {
    context: &'static Context,
    dispatcher: &'static Dispatcher,
    privacy: &'static PrivacyJudge,
    /// Latest first.
    sessions: RefCell<Vec<EndedSession>>,
    changed: Wakeup,
    saver: Saver,
}

impl RecentSessions {
    pub fn new(
        context: &'static Context,
        dispatcher: &'static Dispatcher,
        privacy: &'static PrivacyJudge,
    ) -> &'static Self {
        let stored = Recent::load(&context.folders).inspect_err(|error| log::warn!("{error:#}")).unwrap_or_default();
        let (sessions, changed, saver) = (stored.sessions.into(), Wakeup::default(), Saver::default());
        keep(Self { context, dispatcher, privacy, sessions, changed, saver })
    }

    pub fn find(&self, id: &str) -> Option<EndedSession> {
        self.sessions.borrow().iter().find(|it| it.listed.id == id && time_left(it) > 0).cloned()
    }

    /// Call it before the session leaves the list, so that a page which shows it never lacks it.
    pub fn add(&self, ended: EndedSession) {
        self.remove_where(|it| it.listed.id == ended.listed.id);
        self.sessions.borrow_mut().truncate(MOST_SESSIONS - 1);
        self.sessions.borrow_mut().insert(0, ended);
        self.saver.note_change();
        self.reconsider();
    }

    /// A conversation that is resumed is no longer a recent one.
    pub fn note_running(&self, id: &str, source: &Source) {
        let is_same = |it: &Source| it.conversation == source.conversation && it.host == source.host;
        if self.remove_where(|it| it.listed.id == id || is_same(&it.source)) {
            self.reconsider();
        }
    }

    /// Tells devices of those that are known to be public now. Call it when that may have changed.
    pub fn reconsider(&self) {
        self.publish();
        self.changed.send();
    }

    fn publish(&self) {
        let verdict = |ended: &EndedSession| self.privacy.verdict(&ended.source);
        self.remove_where(|it| time_left(it) <= 0 || verdict(it) == Some(Verdict::Private));
        let sessions = self.sessions.borrow();
        let public = sessions.iter().filter(|it| verdict(it) == Some(Verdict::Public));
        let event = Event::Recent(public.map(|it| it.listed.clone()).collect());
        drop(sessions);
        self.dispatcher.feed(event);
    }

    /// Says whether there was any.
    fn remove_where(&self, which: impl Fn(&EndedSession) -> bool) -> bool {
        let has_removed = self.sessions.borrow_mut().extract_if(.., |it| which(it)).count() > 0;
        if has_removed {
            self.saver.note_change();
        }
        has_removed
    }

    /// Inspects those that were stored under other settings, and drops each when its day is over.
    pub async fn run(&self) {
        loop {
            let sources: Vec<_> = self.sessions.borrow().iter().map(|it| it.source.clone()).collect();
            for source in sources {
                if !self.privacy.is_paused() && self.privacy.verdict(&source).is_none() {
                    self.privacy.inspect(source).await;
                }
            }
            self.publish();
            let soonest = self.sessions.borrow().iter().map(time_left).min();
            let expiry = soonest.map_or_else(Timer::never, |ms| Timer::after(Duration::from_millis(ms.unsigned_abs())));
            future::or(self.changed.wait(), async { _ = expiry.await }).await;
        }
    }

    /// It takes no lock, as only the daemon writes the file.
    pub async fn keep_saved(&self) {
        let save = async || {
            let (folders, stored) = (self.context.folders.clone(), Recent { sessions: self.sessions.borrow().clone() });
            thread::run(move || stored.save(&folders)).await.unwrap_or_else(|error| log::debug!("{error:#}"));
            Ok(())
        };
        self.saver.run("the recent sessions", save).await;
    }

    pub async fn flush(&self) -> bool {
        self.saver.flush().await
    }
}

/// In milliseconds. A session from the future ended before the clock went back.
fn time_left(ended: &EndedSession) -> i64 {
    LIFE_MS.saturating_sub(Timestamp::now().as_millisecond().saturating_sub(ended.listed.ended_at).saturating_abs())
}
