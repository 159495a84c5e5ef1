//! The outbox in the daemon: what is stored, and which of it may leave the machine.

pub mod alerts;

use std::cell::{Cell, RefCell};
use std::collections::HashSet;

use anyhow::Result;
use clv_core::conversation::outbox::{self, Item};
use clv_core::relay::Source;
use jiff::Timestamp;

use super::context::{Context, Wakeup, keep};
use super::dispatcher::{Change, Dispatcher};
use super::privacy::PrivacyJudge;
use super::saver::Saver;
use crate::agents;
use crate::host::executable::Stamp;
use crate::host::thread;
use crate::privacy::Verdict;
use crate::store::Document;
use crate::store::outbox::Outbox;

/// An item's id, and the item unless it is to go.
type Edit = (String, Option<Item>);

pub struct OutboxKeeper {
    context: &'static Context,
    dispatcher: &'static Dispatcher,
    privacy: &'static PrivacyJudge,
    /// All that is stored, or about to be.
    items: RefCell<Vec<Item>>,
    unsaved: RefCell<Vec<Edit>>,
    /// The file as it was when last read.
    stamp: Cell<Option<Stamp>>,
    inspecting: RefCell<HashSet<Source>>,
    saver: Saver,
    /// For the task that rings the phone.
    pub reconsider: Wakeup,
}

impl OutboxKeeper {
    pub fn new(
        context: &'static Context,
        dispatcher: &'static Dispatcher,
        privacy: &'static PrivacyJudge,
    ) -> &'static Self {
        let (items, unsaved, stamp, inspecting, saver, reconsider) = Default::default();
        keep(Self { context, dispatcher, privacy, items, unsaved, stamp, inspecting, saver, reconsider })
    }

    pub fn reload(&self) -> Result<()> {
        self.stamp.set(Stamp::of(&Outbox::path(&self.context.folders)));
        let mut items = Outbox::load(&self.context.folders)?.items;
        apply(&self.unsaved.borrow(), &mut items);
        self.items.replace(items);
        self.dispatcher.announce(Change::Outbox);
        Ok(())
    }

    pub fn reload_if_changed(&self) {
        if self.stamp.get() != Stamp::of(&Outbox::path(&self.context.folders)) {
            self.reload().unwrap_or_else(|error| log::warn!("{error:#}"));
        }
    }

    /// Without the words of sessions that are paused or private.
    pub fn releasable_items(&'static self) -> Vec<Item> {
        let expired = outbox::prune(&mut self.items.borrow_mut(), Timestamp::now());
        for item in expired {
            self.remove(item.id);
        }
        let mut items = self.items.borrow().clone();
        items.retain(|item| !item.is_from_session(agents::names()) || self.may_release(item));
        items
    }

    fn may_release(&'static self, item: &Item) -> bool {
        let source = item.source.clone().unwrap_or_default();
        let verdict = self.privacy.verdict(&source);
        if verdict.is_none() && self.inspecting.borrow_mut().insert(source.clone()) {
            self.context.spawn(async move {
                let verdict = self.privacy.inspect(source.clone()).await;
                self.inspecting.borrow_mut().remove(&source);
                if verdict == Verdict::Public {
                    self.dispatcher.announce(Change::Outbox);
                }
            });
        }
        verdict == Some(Verdict::Public)
    }

    pub fn add(&self, item: Item) {
        self.edit((item.id.clone(), Some(item)));
    }

    pub fn remove(&self, id: String) {
        self.edit((id, None));
    }

    fn edit(&self, edit: Edit) {
        apply(std::slice::from_ref(&edit), &mut self.items.borrow_mut());
        self.unsaved.borrow_mut().push(edit);
        self.saver.note_change();
    }

    pub async fn keep_saved(&self) {
        let save = async || {
            let (folders, edits) = (self.context.folders.clone(), self.unsaved.borrow().clone());
            let update = move |stored: &mut Outbox| {
                apply(&edits, &mut stored.items);
                Ok(edits.len())
            };
            let saved = thread::run(move || Outbox::update(&folders, update)).await?;
            self.unsaved.borrow_mut().drain(..saved);
            Ok(())
        };
        self.saver.run("the outbox", save).await;
    }

    pub async fn flush(&self) -> bool {
        self.saver.flush().await
    }

    /// For the fuzz targets, which save nothing.
    pub fn reset(&self) {
        self.items.take();
        self.unsaved.take();
    }
}

fn apply(edits: &[Edit], items: &mut Vec<Item>) {
    for (id, new) in edits {
        items.retain(|item| item.id != *id);
        items.extend(new.clone());
    }
}
