//! Puts prompts to a device one at a time, and decides which of its words answer them.

use std::time::Instant;

use super::channels::{CLOSED, PendingDelivery};
use super::device_state::{HeardWords, PendingAnswer, Said};
use super::outbox::ItemKind;
use super::words::{self, Intent};
use super::{Abilities, ChannelId, ConversationEffect, Conversations, Say, queries};
use crate::present::spoken::{self, Utterance};
use crate::present::{Always, Ask, Presentation, Request, present, text};
use crate::relay::{Answer, Decision, DeviceEvent, DeviceId, Outcome, PromptId, SessionView, State};

const ONCE: &str = "once";
const ALWAYS: &str = "always";
const DENY: &str = "deny";
const REFUSE: Answer = Answer::Deny { message: None, stop: false };

impl Conversations {
    pub(super) fn offer_prompt(&mut self, id: ChannelId) {
        let Some(channel) = self.channels.get(&id).filter(|channel| channel.talks()) else { return };
        let Some(state) = self.devices.get_mut(&channel.device) else { return };
        state.pick_prompt();
        let Some((asking, _)) = state.asked().filter(|(asking, _)| !asking.is_announced && state.answers.is_empty())
        else {
            return;
        };
        if !channel
            .undelivered
            .values()
            .any(|delivery| delivery.question() == Some((&asking.prompt, asking.choices.len())))
        {
            self.put_prompt(id, None);
        }
    }

    /// Says the prompt, as the reply to `turn` with a preface, or else unasked.
    pub(super) fn put_prompt(&mut self, id: ChannelId, as_reply: Option<(&str, &str)>) -> Option<()> {
        let channel = self.channels.get_mut(&id)?;
        let (abilities, state) = (channel.abilities?, self.devices.get(&channel.device)?);
        let (asking, prompt) = state.asked()?;
        let (step, is_question) = (asking.choices.len(), matches!(prompt.ask, Ask::Questions(_)));
        let is_card = abilities.has_buttons && !is_question && as_reply.is_none();
        let (medium, capabilities) = (abilities.medium?, abilities.capabilities(is_card)?);
        let asker = prompt.asked_by(&state.sessions);
        let request = Request { question: step, ..prompt.request(Some(&asker)) };
        let Presentation { pages, speech, may_allow: mut is_whole, always, .. } = present(request, capabilities);
        let mut utterance = Utterance { text: pages.concat(), speech, is_prompt: true };
        utterance.begin_with(as_reply.map_or("", |(_, preface)| preface), medium);

        let mut shows_always = always == Always::BesideCall;
        let (mut may_confirm, mut is_confirming) = (false, false);
        if let Always::OnOwnPages(pages) = always {
            (may_confirm, is_confirming) = (abilities.is_lasting, asking.card != prompt.id);
            if is_confirming {
                // The call is not on this card, so a spoken yes has it read again.
                (utterance.text, utterance.speech, is_whole, shows_always) = (pages.concat(), None, false, true);
            }
        }
        let statement = if is_card { spoken::stated(&prompt.ask).line } else { String::new() };
        let choices = [(ONCE, is_whole || is_confirming), (ALWAYS, shows_always || may_confirm), (DENY, true)];
        let mut choices: Vec<_> =
            choices.into_iter().filter_map(|(choice, is_offered)| (is_offered && is_card).then_some(choice)).collect();
        choices.sort_by_key(|&choice| abilities.preselects_first && choice != DENY);
        let reason = if let Ask::Permission { call, .. } = &prompt.ask { call.reason.as_deref() } else { None };
        let (card, description) = (asking.card.clone(), text::clipped(reason.unwrap_or_default(), 200));
        let delivery = PendingDelivery::Prompt {
            prompt: prompt.id.clone(),
            session: prompt.session.clone(),
            step,
            is_whole,
            length: abilities.timing.per_word * utterance.text.split_whitespace().count() as u32,
            offered: choices.clone(),
        };
        if is_card {
            channel.card = Some(card.clone());
            self.devices.get_mut(&channel.device)?.asking.as_mut()?.must_confirm = !shows_always;
        }
        self.send(id, delivery, |ticket| match as_reply {
            Some((turn, _)) => Say::Reply { ticket, turn: turn.to_owned(), utterance },
            None if is_card => Say::Card { ticket, id: card, utterance, command: statement, description, choices },
            None => {
                let kind = if is_question { ItemKind::Question } else { ItemKind::Approval };
                Say::Push { ticket, id: format!("{card}-{}", ticket.0), kind, utterance }
            }
        });
        Some(())
    }

    /// Says whether the words were ours, and so have been dealt with.
    pub(super) fn take_as_echo(&mut self, &HeardWords { channel, device, turn, text, began }: &HeardWords) -> bool {
        let is_echo = self.state_of(device).echoes.is_echo(text, began);
        if is_echo && self.abilities(channel).is_some_and(|abilities| abilities.has_open_microphone) {
            self.say(channel, Say::Idle);
        } else if is_echo {
            self.remark(channel, turn, "That may have been my own voice, so I ignored it.");
        }
        is_echo
    }

    /// Says whether the words were about a prompt, and so have had their reply. Doubtful ones decide nothing.
    pub(super) fn take_as_answer(&mut self, heard: &HeardWords, is_doubtful: bool) -> bool {
        let &HeardWords { channel, device, turn, text, began } = heard;
        let was_overtaken = self.channels.get(&channel).is_some_and(|channel| channel.last_sent_at > Some(began));
        let timing = self.abilities(channel).unwrap_or(Abilities::BRIEF).timing;
        let agents = self.agents;
        let (intent, state) = (words::intent(text, agents), self.state_of(device));
        if intent == Intent::Repeat {
            state.skipped.clear();
        }
        state.pick_prompt();
        let is_verdict = matches!(intent, Intent::Yes | Intent::No | Intent::MoreThanOnce);
        let said = state.last_said.clone();
        let Some((asking, prompt)) = state.asked().map(|(asking, prompt)| (asking, prompt.clone())) else {
            // Sent on, a late yes would answer whatever the session says next.
            let is_skipped = !state.prompts.is_empty();
            let stops_turn = state.session_to_stop(text).is_some_and(|it| it.status.state == State::Working);
            let is_late = is_verdict && !stops_turn && (said.is_some() || is_skipped || was_overtaken);
            if is_late {
                self.remark(channel, turn, if is_skipped { "Say \"repeat\" to hear what waits." } else { CLOSED });
            }
            return is_late;
        };
        let step = asking.choices.len();
        let is_murmur = words::may_be_misheard(text, agents);
        let is_in_time = |said: &Said| timing.is_answer(said.input(began, is_doubtful || is_murmur));
        let said = said.filter(|said| said.prompt == prompt.id && said.step == step && is_in_time(said));
        let questions = prompt.ask.questions();
        let picked = questions.get(step).and_then(|question| words::choices(text, question, agents));
        // The prompt itself says who waits, unless the wearer was talking to another session.
        let other = state.addressed().filter(|session| session.id != prompt.session);
        let status = other.map(|session| queries::describe(session) + " ").unwrap_or_default();

        let mut read = |preface: &str| self.put_prompt(channel, Some((turn, preface))).unwrap_or_default();
        match (said, picked, intent) {
            (_, None, Intent::Repeat) => read(""),
            (_, None, Intent::Status) => read(&status),
            (_, None, Intent::Skip) => {
                let state = self.state_of(device);
                state.skipped.extend(state.asking.take().map(|asking| asking.prompt));
                self.take_card_down(device, &prompt.id, None, None);
                self.remark(channel, turn, "Skipped. Say \"repeat\" to come back to it.");
            }
            (_, None, _) if !is_verdict => return false,
            (None, None, Intent::Yes) if is_murmur => read("I need a clear yes. "),
            (None, ..) => read("Nothing was decided. "),
            (Some(_), None, Intent::No) => self.answer(channel, device, &prompt.id, Some(turn), REFUSE),
            (Some(said), ..) if !said.is_whole => read(""),
            (Some(_), Some(picked), _) => self.on_picked(channel, device, turn, picked),
            (Some(_), None, _) if !questions.is_empty() => read("Name an option. "),
            (Some(_), None, Intent::Yes) => self.answer(channel, device, &prompt.id, Some(turn), Answer::ALLOW),
            (Some(_), None, _) => read("Speech allows only once. "),
        }
        true
    }

    fn on_picked(&mut self, channel: ChannelId, device: &DeviceId, turn: &str, picked: Vec<String>) {
        let state = self.state_of(device);
        let Some(prompt) = state.asked().map(|(_, prompt)| prompt.clone()) else { return };
        let (Some(asking), Ask::Questions(questions)) = (&mut state.asking, &prompt.ask) else { return };
        asking.choices.push(picked);
        if asking.choices.len() < questions.len() {
            asking.is_announced = false;
            self.tell(device, DeviceEvent::WorkingOn { prompt: prompt.id.to_string() });
            self.put_prompt(channel, Some((turn, "")));
        } else {
            let shown = questions.iter().map(|question| text::prose(&question.text).into_owned());
            let answers = shown.zip(std::mem::take(&mut asking.choices)).collect();
            let answer = Answer::Allow { answers, mode: None, values: Vec::new() };
            self.answer(channel, device, &prompt.id, Some(turn), answer);
        }
    }

    pub(super) fn on_button(&mut self, channel: ChannelId, device: &DeviceId, id: String, choice: &str) {
        let Some(asking) = self.state_of(device).asked().map(|(asking, _)| asking).filter(|asking| *asking.card == *id)
        else {
            return self.say(channel, Say::ButtonResult { id, result: Err(CLOSED.into()) });
        };
        let (prompt, must_confirm) = (asking.prompt.clone(), asking.must_confirm);
        let refusal = match (asking.offered.contains(&choice), choice) {
            (true, ONCE) => return self.answer(channel, device, &prompt, None, Answer::ALLOW),
            (true, ALWAYS) if must_confirm => {
                // The confirming card has an id of its own, so that a double press confirms nothing.
                if let Some(asking) = &mut self.state_of(device).asking {
                    asking.card = format!("{prompt}.always").into();
                    asking.offered.clear();
                    asking.is_announced = false;
                }
                self.take_card_down(device, &prompt, None, None);
                "Confirm the rule on the next card."
            }
            (true, ALWAYS) => return self.answer(channel, device, &prompt, None, Answer::Always),
            (true, _) => return self.answer(channel, device, &prompt, None, REFUSE),
            (false, _) => "That choice was not offered.",
        };
        // Some devices take their card down on any result.
        if self.abilities(channel).is_some_and(|abilities| abilities.is_lasting) {
            self.state_of(device).ask_again();
        }
        self.say(channel, Say::ButtonResult { id, result: Err(refusal.into()) });
    }

    pub(super) fn on_interrupt(&mut self, channel: ChannelId, device: &DeviceId, turn: String) {
        let state = self.state_of(device);
        let session = state.queries.last().map(|query| &query.session).or(state.addressed().map(|session| &session.id));
        let session = session.and_then(|id| state.session(id)).cloned();
        let waiting = state.prompts.iter().filter(|prompt| session.as_ref().is_some_and(|it| it.id == prompt.session));
        match (waiting.min_by_key(|prompt| prompt.asker.agent.is_some()).map(|prompt| prompt.id.clone()), session) {
            (Some(prompt), Some(session)) => {
                self.answer(channel, device, &prompt, Some(&turn), Answer::Deny { message: None, stop: true });
                self.tell(device, DeviceEvent::Stop { session: session.id });
            }
            (_, Some(session)) => self.stop_turn(channel, device, &turn, &session),
            (_, None) => self.remark(channel, &turn, "Nothing is running."),
        }
    }

    pub(super) fn stop_turn(&mut self, channel: ChannelId, device: &DeviceId, turn: &str, session: &SessionView) {
        if session.status.state != State::Working {
            self.remark(channel, turn, queries::describe(session));
        } else if session.description.host.is_some() {
            self.remark(channel, turn, "I can stop a session on another machine only when it waits on a prompt.");
        } else {
            self.tell(device, DeviceEvent::Stop { session: session.id.clone() });
            self.remark(channel, turn, format!("Stopping {}.", session.description.title));
        }
    }

    fn answer(&mut self, channel: ChannelId, device: &DeviceId, id: &PromptId, turn: Option<&str>, answer: Answer) {
        let (choice, confirmation) = match &answer {
            Answer::Allow { answers, .. } => (ONCE, if answers.is_empty() { "Allowed." } else { "Answered." }),
            Answer::Always => (ALWAYS, "Always allowed."),
            Answer::Deny { stop: true, .. } => (DENY, "Stopped."),
            Answer::Deny { .. } | Answer::Pass => (DENY, "Denied."),
        };
        let state = self.state_of(device);
        let session = state.prompt(id).map(|prompt| prompt.session.to_string()).unwrap_or_default();
        let card = state.asking.as_ref().map_or(id, |asking| &asking.card).clone();
        state.answers.push(PendingAnswer {
            card,
            prompt: id.clone(),
            channel,
            turn: turn.map(str::to_owned),
            choice,
            confirmation,
        });
        self.tell(device, DeviceEvent::Answered { session, prompt: id.to_string(), answer });
    }

    pub(super) fn on_answered(&mut self, device: &DeviceId, id: &str, refusal: Option<&str>) {
        let Some(answer) = self.state_of(device).answers.extract_if(.., |answer| *answer.prompt == *id).next() else {
            return;
        };
        match answer.turn {
            Some(turn) => self.remark(answer.channel, &turn, refusal.unwrap_or(answer.confirmation)),
            None => {
                let result = refusal.map_or(Ok(answer.choice), |why| Err(why.into()));
                self.say(answer.channel, Say::ButtonResult { id: answer.card.to_string(), result });
            }
        }
    }

    pub(super) fn on_prompt_closed(&mut self, device: &DeviceId, id: &PromptId, outcome: &Outcome, at: Instant) {
        let newest = self.state_of(device).newest;
        let cut_short = self
            .channels
            .values()
            .filter_map(|channel| channel.undelivered.get(&newest?))
            .any(|delivery| delivery.asks(id));
        let state = self.state_of(device);
        // The prompt's beginning may have been heard, and a yes would be meant for that prompt.
        if cut_short {
            state.last_said = Some(Said { prompt: id.clone(), step: 0, is_whole: false, at });
        }
        state.prompts.retain(|prompt| prompt.id != *id);
        let pressed_on =
            state.answers.iter().find(|answer| answer.prompt == *id && answer.turn.is_none()).map(|it| it.channel);
        let choice = match outcome {
            Outcome::Decided(Decision::Always, _) => Some(ALWAYS),
            Outcome::Decided(decision, _) => Some(if decision.is_denial() { DENY } else { ONCE }),
            Outcome::Elsewhere | Outcome::LeftToTerminal | Outcome::Overruled => None,
        };
        self.take_card_down(device, id, choice, pressed_on);
    }

    fn take_card_down(
        &mut self,
        device: &DeviceId,
        id: &PromptId,
        choice: Option<&'static str>,
        pressed_on: Option<ChannelId>,
    ) {
        for (&channel_id, channel) in self.channels.iter_mut().filter(|(_, channel)| channel.device == *device) {
            let card = channel.card.take_if(|card| card.split('.').next() == Some(id));
            if let Some(id) = card.filter(|_| pressed_on != Some(channel_id)) {
                self.effects.push(ConversationEffect::Say(channel_id, Say::CardClosed { id, choice }));
            }
        }
    }
}
