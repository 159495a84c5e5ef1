//! Which way a follow-up goes: typed into the terminal, or through the inbox.

use std::sync::Arc;

use smol::channel::{Receiver, Sender};

use super::Session;
use crate::agents::claude::typing::{self, Route, SettingsFiles, Target, text};
use crate::agents::claude::{follow_up, inbox, modes};
use crate::agents::{FollowUpNews, Output};
use crate::host::macos;
use clv_core::relay::{Delivery, Receipt};

impl Session {
    pub fn follow_up(
        &mut self,
        text: &str,
        as_user: Option<&Receiver<()>>,
        news: &Sender<FollowUpNews>,
    ) -> Option<Output> {
        self.read_record_anew();
        let task = match as_user {
            Some(cancel) => self.type_in(text, cancel, news),
            None => self.send_to_inbox(text, news).map(Some),
        };
        task.map_err(|receipt| news.try_send(FollowUpNews::Receipt(receipt))).ok()?
    }

    fn type_in(
        &self,
        text: &str,
        cancel: &Receiver<()>,
        news: &Sender<FollowUpNews>,
    ) -> Result<Option<Output>, Receipt> {
        let fail = |why| Delivery::Failed.because(why);
        if text.len() > inbox::LONGEST_MESSAGE {
            return Err(fail(inbox::TOO_LONG));
        } else if self.typing.is_full() {
            return Err(fail("Too many messages wait to be typed; cancel one."));
        }
        let text = text::typable(text).map_err(fail)?;
        let Some((place, settings)) = self.typing.join().zip(self.settings_files(true)) else {
            let _ = news.try_send(FollowUpNews::CannotType);
            return Ok(None);
        };
        Ok(Some(Output::Task(Box::pin(typing::type_message(place, text, settings, cancel.clone(), news.clone())))))
    }

    fn send_to_inbox(&mut self, text: &str, news: &Sender<FollowUpNews>) -> Result<Output, Receipt> {
        // Naming the cause of a refusal is not worth a consent dialog.
        let Some(settings) = self.settings_files(false) else {
            return Err(Delivery::Failed.because("A session on another machine takes no messages from here."));
        };
        if text::is_command(text) {
            return Err(Delivery::Failed.because(text::COMMAND_NEEDS_TYPING));
        }
        let request = self.inbox.prepare(text, self.story.path())?;
        Ok(Output::Task(Box::pin(follow_up::send(request, move || settings(), news.clone()))))
    }

    /// `may_ask_consent`: the project's files count even where macOS asks the user before we may read them.
    fn settings_files(&self, may_ask_consent: bool) -> Option<SettingsFiles> {
        let config = self.config.clone()?;
        let project = self.project.clone().filter(|project| may_ask_consent || !macos::guards(project));
        Some(Arc::new(move || modes::settings_files(&config, project.as_deref())))
    }

    pub(super) fn note_typing_route(&mut self, route: Route) {
        let target = self.pid().zip(self.record.clone()).map(|(pid, record)| Target { route, pid, record });
        self.is_typing_route_new |= self.typing.set_target(target);
    }

    pub(super) fn check_new_typing_route(&mut self) -> Option<Output> {
        std::mem::take(&mut self.is_typing_route_new).then_some(())?;
        let (place, settings) = self.typing.join().zip(self.settings_files(false))?;
        Some(Output::Task(Box::pin(async move {
            typing::check_route(&place, &settings).await;
        })))
    }
}
