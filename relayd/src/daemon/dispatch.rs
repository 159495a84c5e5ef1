//! Who hears of each change. This is all the wiring from an earlier service to a later one.

use clv_core::conversation::ConversationEvent;
use clv_core::relay::{Dialog, Effect, Event};

use crate::agents::Input;
use crate::push::Message;
use crate::services::Services;
use crate::services::dispatcher::Change;
use crate::store::history::Ending;

pub fn dispatch(services: &'static Services, change: Change) {
    let Services { connections, conversation, outbox, push, sessions, .. } = services;
    match change {
        Change::Effect(effect) => carry_out(services, effect),
        Change::Access => {
            connections.cut_refused();
            conversation.cut_refused();
            push.reload();
            sessions.cancel_follow_ups_from(|device| services.access.name_of(device).is_none());
        }
        Change::Connections { wants_all } => sessions.set_audience(connections.any(), wants_all),
        Change::Outbox => {
            conversation.enqueue(ConversationEvent::Outbox(outbox.releasable_items()));
            outbox.reconsider.send();
        }
        Change::Paused(is_paused) => {
            services.dispatcher.feed(Event::Paused(is_paused));
            dispatch(services, Change::Outbox);
            services.recent.reconsider();
            if is_paused {
                push.blank_queued();
                services.test_cards.end_all();
                sessions.gate.withhold_where(|_| true);
            } else {
                sessions.discover();
            }
        }
        Change::PrivacyRecordRepaired => services.problems.reconsider.send(),
        Change::Clock => {
            dispatch(services, Change::Outbox);
            services.recent.reconsider();
        }
        Change::Withheld { session, was_listed } => {
            sessions.forget(&session);
            if was_listed {
                push.blank_queued();
                dispatch(services, Change::Outbox);
                conversation.enqueue(ConversationEvent::Withheld(session));
            }
        }
        Change::Lost { session, has_exited } => sessions.tell_agents(&Input::Lost { session: &session, has_exited }),
        Change::Moved(session, folder) => {
            services.turns.note_session(&session);
            sessions.tell_agents(&Input::Moved(&session, &folder));
            services.starter.note_session(&session);
        }
        Change::Turn(session, step) => services.turns.note_step(&session, step),
        Change::HiddenDialog => services.presence.sample(),
        Change::Settled => {
            conversation.catch_up();
            services.keep_awake.note_work();
            services.starter.note_settled();
        }
    }
}

fn carry_out(services: &'static Services, effect: Effect) {
    let Services { history, push, sessions, .. } = services;
    match effect {
        Effect::Hold(prompt) => {
            sessions.hold(&prompt);
            if matches!(prompt.dialog, Dialog::Hidden { .. }) {
                services.presence.note_hidden_dialog(&prompt.session);
            }
        }
        Effect::Decide { prompt, decision, .. } => sessions.decide(&prompt, &decision),
        Effect::Pass(prompt) => sessions.pass(&prompt),
        Effect::Record { prompt, project, outcome, waited } => {
            if !services.test_cards.take_outcome(&prompt, &outcome) {
                history.record(&prompt, project, &outcome, waited);
            }
        }
        Effect::RecordOverruled(prompt) => history.record_overruled(&prompt),
        Effect::Named(session, name) => sessions.identities.note_name(&session, name),
        Effect::ProblemsChanged => services.problems.reconsider.send(),
        Effect::FollowUp(follow_up) => services.context.spawn(sessions.follow_up_for_device(follow_up, |typed| {
            history.record_action(Ending::Typed, &typed.session, Some(&typed.device), &typed.text);
        })),
        // The conversation asks for no stop that it knows to be impossible, so there is nobody to tell.
        Effect::Stop { session, device } => services
            .steering
            .stop(&session, Some(&device))
            .unwrap_or_else(|why| log::warn!("cannot stop a turn: {why}")),
        Effect::SamplePresence => services.context.spawn(services.presence.sample_for_alert()),
        Effect::Alert(notification) => push.send_to_all(&Message::Show(notification)),
        Effect::ClearAlert => push.send_to_all(&Message::Clear),
        Effect::Send(link, update) => {
            if let Some((device, update)) = services.connections.send(link, update) {
                services.conversation.enqueue(ConversationEvent::Update(device, update));
            }
        }
    }
}
