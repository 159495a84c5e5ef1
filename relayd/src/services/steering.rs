//! Stops a session's turn, ends a command of it, and asks it to try a refused call again.

use std::cell::Cell;
use std::time::Instant;

use clv_core::relay::{Delivery, DeviceId, Receipt, SessionId};

use super::context::keep;
use super::dispatcher::Dispatcher;
use super::history::History;
use super::sessions::Sessions;
use crate::agents::{Input, Steer};
use crate::store::history::Ending;

/// Each error names its cause, for the user.
pub struct Steering {
    dispatcher: &'static Dispatcher,
    sessions: &'static Sessions,
    history: &'static History,
}

impl Steering {
    pub fn new(
        dispatcher: &'static Dispatcher,
        sessions: &'static Sessions,
        history: &'static History,
    ) -> &'static Self {
        keep(Self { dispatcher, sessions, history })
    }

    /// `device` is `None` for `clv stop`.
    pub fn stop(&self, session: &SessionId, device: Option<&DeviceId>) -> Result<(), String> {
        let title = self.title_of(session)?;
        self.tell_agent(session, Steer::Stop)?;
        let relay = self.dispatcher.relay();
        let open: Vec<_> =
            relay.prompts().filter(|(it, _)| it.session == *session).map(|(it, _)| it.id.clone()).collect();
        drop(relay);
        for prompt in &open {
            self.sessions.recheck(prompt);
        }
        let by = device.cloned().unwrap_or_default();
        self.dispatcher.change_relay(|relay| relay.deny_prompts_of(session, &by, Instant::now()));
        self.history.record_action(Ending::StoppedTurn, session, device, &title);
        Ok(())
    }

    pub fn end_command(&self, session: &SessionId, call: &str, device: &DeviceId) -> Result<(), String> {
        let command = self.tell_agent(session, Steer::EndCommand { call })?;
        self.history.record_action(Ending::EndedCommand, session, Some(device), &command);
        Ok(())
    }

    pub async fn ask_me(&self, session: &SessionId, call: &str) -> Result<(), String> {
        let message = self.tell_agent(session, Steer::AskMe { call })?;
        match self.sessions.follow_up(session, &message).await {
            Receipt { status: Delivery::Delivered, .. } => Ok(()),
            Receipt { message, .. } => Err(format!("Its next try will be put to you, but it may not know. {message}")),
        }
    }

    /// Only of a session that devices may see.
    fn title_of(&self, session: &SessionId) -> Result<String, String> {
        let listed = self.dispatcher.relay().sessions();
        let found = listed.iter().find(|it| it.id == *session);
        found.map(|it| it.description.title.clone()).ok_or_else(|| Receipt::session_ended().message)
    }

    fn tell_agent(&self, session: &SessionId, steer: Steer) -> Result<String, String> {
        self.title_of(session)?;
        let outcome = Cell::new(None);
        self.sessions.tell_agents(&Input::Steer { session, steer, outcome: &outcome });
        outcome.take().unwrap_or_else(|| Err(Receipt::session_ended().message))
    }
}
