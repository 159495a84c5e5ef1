//! Runs [`Privacy`] in the daemon: inspects beside the executor's thread, and saves what is found.

use std::cell::RefCell;
use std::collections::HashSet;
use std::rc::Rc;
use std::time::Duration;

use clv_core::relay::Source;

use super::context::{Context, keep};
use super::dispatcher::{Change, Dispatcher};
use super::saver::Saver;
use crate::host::clock::within;
use crate::host::thread;
use crate::privacy::{Privacy, PrivateFolders, Verdict};

/// Past this, a session counts as private for as long as that inspection hangs.
const TIME_TO_INSPECT: Duration = Duration::from_secs(30);

pub struct PrivacyJudge {
    context: &'static Context,
    dispatcher: &'static Dispatcher,
    privacy: RefCell<Privacy>,
    /// The conversations whose inspection hangs, so that each costs one thread at most.
    stuck: Rc<RefCell<HashSet<String>>>,
    saver: Saver,
}

impl PrivacyJudge {
    pub fn new(context: &'static Context, dispatcher: &'static Dispatcher) -> &'static Self {
        let privacy = Privacy::new(&context.folders, context.config.private_folders.clone()).into();
        keep(Self { context, dispatcher, privacy, stuck: Rc::default(), saver: Saver::default() })
    }

    pub fn is_paused(&self) -> bool {
        self.privacy.borrow().is_paused
    }

    /// Says whether that is a change.
    pub fn set_paused(&self, is_paused: bool) -> bool {
        std::mem::replace(&mut self.privacy.borrow_mut().is_paused, is_paused) != is_paused
    }

    pub fn folders(&self) -> PrivateFolders {
        self.privacy.borrow().folders()
    }

    pub fn damage(&self) -> Option<String> {
        self.privacy.borrow().damage().map(str::to_owned)
    }

    /// `None` until `source` has been inspected.
    pub fn verdict(&self, source: &Source) -> Option<Verdict> {
        self.privacy.borrow().verdict(source)
    }

    /// For a session that runs, and may have gone anywhere since it was last inspected.
    pub fn note_running(&self, source: &Source) {
        self.change(|privacy| privacy.note_running(source));
    }

    pub async fn inspect(&self, source: Source) -> Verdict {
        while !self.stuck.borrow().contains(&source.conversation) {
            let (mut source, was_paused) = (source.clone(), self.is_paused());
            // Every hook of a paused session comes here. Its transcript can wait until the pause is over.
            source.transcript.take_if(|_| was_paused);
            let inspection = self.privacy.borrow().inspection(&source);
            let mut inspection = Box::pin(thread::run(inspection));
            let Some(findings) = within(TIME_TO_INSPECT, &mut inspection).await else {
                let stuck = self.stuck.clone();
                stuck.borrow_mut().insert(source.conversation.clone());
                self.context.spawn(async move {
                    inspection.await;
                    stuck.borrow_mut().remove(&source.conversation);
                });
                break;
            };
            self.try_repair().await;
            let verdict = self.change(|privacy| privacy.judge(&source, findings));
            if !was_paused || verdict != Verdict::Public {
                return verdict;
            }
        }
        Verdict::Private
    }

    fn change<T>(&self, change: impl FnOnce(&mut Privacy) -> T) -> T {
        let result = change(&mut self.privacy.borrow_mut());
        if std::mem::take(&mut self.privacy.borrow_mut().is_unsaved) {
            self.saver.note_change();
        }
        result
    }

    /// Reads a damaged record again, as the user may have restored or deleted it.
    async fn try_repair(&self) {
        if self.damage().is_none() {
            return;
        }
        let reading = self.privacy.borrow().reading();
        let stored = thread::run(reading).await;
        // Another task may have repaired the record meanwhile.
        if self.damage().is_some() {
            self.privacy.borrow_mut().restore(stored);
            if self.damage().is_none() {
                self.dispatcher.announce(Change::PrivacyRecordRepaired);
            }
        }
    }

    pub async fn keep_saved(&self) {
        let save = async || {
            self.try_repair().await;
            let saving = self.privacy.borrow().saving();
            thread::run(saving).await
        };
        self.saver.run("which sessions are private", save).await;
    }

    pub async fn flush(&self) -> bool {
        self.saver.flush().await
    }
}
