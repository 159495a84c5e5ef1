//! For a microphone that is always on, and whose transcript comes in pieces: which words are for us, and when they end.
//!
//! The transcriber makes one call at a time, so holding a call would hold back the rest of the sentence. Each call is
//! therefore answered at once. Words that could reach a session wait here for a pause, and their outcome for a later call.

use std::time::Instant;

use super::channels::ChannelState;
use super::device_state::{DeviceState, HeardWords};
use super::open_microphone::{PieceOutcome, Sentence};
use super::words::{self, Intent};
use super::{Abilities, ChannelId, ConversationEffect, Conversations, Listening, Now, Say, TranscriptPiece};
use crate::present::accidental_input::Timing;
use crate::present::text;
use crate::relay::DeviceId;

/// Past this many characters, the wearer has turned to somebody else.
const LONGEST_SENTENCE: usize = 600;
const NOT_THE_WEARER: &str = "That was not recognised as your voice, so I ignored it. Is your speech profile set up?";
const OTHER_VOICE: &str = "That may have gone on in another voice, so I sent none of it. Please say it again.";
const TOO_LONG: &str = "That was too long, so I sent none of it.";

impl DeviceState {
    /// Whether the prompt was the last thing said, and an answer that began at that time is not too late.
    fn awaits_answer(&self, began: Instant) -> bool {
        let is_fresh = |at: Instant| !Timing::SPEECH.has_expired(at, began);
        self.asked()
            .zip(self.last_said.as_ref())
            .is_some_and(|((_, it), said)| said.prompt == it.id && is_fresh(said.at))
    }

    /// Whether the words only ask us for something, so that it does no harm to cut them short.
    fn keeps_to_itself(&self, sentence: &Sentence) -> bool {
        let asked = self.asked();
        let question = asked.and_then(|(asking, prompt)| prompt.ask.questions().get(asking.choices.len()));
        let names_option = question.is_some_and(|it| words::choices(&sentence.words, it, self.agents).is_some());
        let is_unclear = sentence.is_early || words::may_be_misheard(&sentence.words, self.agents);
        let said = self.last_said.as_ref().filter(|it| Timing::SPEECH.is_answer(it.input(sentence.began, is_unclear)));
        match words::intent(&sentence.words, self.agents) {
            _ if names_option => said.is_none(),
            Intent::Status | Intent::Sessions => true,
            Intent::Repeat => !self.prompts.is_empty(),
            Intent::Skip | Intent::MoreThanOnce => asked.is_some(),
            Intent::Yes => asked.is_some() && said.is_none_or(|said| !said.is_whole),
            Intent::No => asked.is_some() && said.is_none(),
            Intent::SwitchTo(name) => self.sessions_named(&name).len() == 1,
            Intent::Message { .. } => false,
        }
    }
}

impl Conversations {
    pub(super) fn on_overheard(
        &mut self,
        channel: ChannelId,
        device: &DeviceId,
        pieces: &[TranscriptPiece],
        how: &Listening,
        now: Now,
    ) {
        let state = self.state_of(device);
        if state.microphone.note_call(pieces, state.last_said.as_ref().map(|said| said.at), now.instant) {
            // Our last response may have been lost, and a prompt with it.
            let is_answering = state.microphone.words().is_some();
            if !is_answering && state.last_said.take().is_some() {
                state.ask_again();
            }
        }
        let news = pieces.iter().map(|piece| state.microphone.take(piece, how, state.agents, now.instant)).max();
        match (news, state.microphone.words()) {
            (_, Some(sentence)) if sentence.words.chars().count() > LONGEST_SENTENCE => {
                state.microphone.sentence = None;
                self.remark(channel, "", TOO_LONG);
            }
            (Some(PieceOutcome::Words), Some(sentence)) if state.keeps_to_itself(sentence) => {
                self.end_sentence(channel, device, now)
            }
            (Some(PieceOutcome::Words), Some(sentence)) => {
                // This has no ticket, as the wearer's own words do not come between a prompt and its answer.
                let text = format!("Heard: {}", text::line(&sentence.words));
                self.say(channel, Say::Show { text, seconds: None });
            }
            (Some(PieceOutcome::Stranger), None) => self.remark(channel, "", NOT_THE_WEARER),
            _ => {}
        }
        // Anybody's speech brings a call, so a message would soon push the prompt aside.
        let state = self.state_of(device);
        let is_free = state.microphone.words().is_none()
            && !state.awaits_answer(now.instant)
            && state.asked().is_none_or(|(asking, _)| asking.is_announced);
        if let Some(ChannelState { abilities: Some(abilities), undelivered, .. }) = self.channels.get_mut(&channel) {
            abilities.takes_pushes = is_free && !undelivered.values().any(|it| it.question().is_some());
        }
    }

    fn end_sentence(&mut self, channel: ChannelId, device: &DeviceId, now: Now) {
        let state = self.state_of(device);
        let Some(sentence) = state.microphone.sentence.take() else { return };
        let is_harmless = state.keeps_to_itself(&sentence);
        let Sentence { words, began, is_early, may_be_partial, .. } = sentence;
        let heard = HeardWords { channel, device, turn: "", text: &words, began };
        if may_be_partial && !is_harmless {
            self.remark(channel, "", OTHER_VOICE);
        } else if !self.take_as_answer(&heard, is_early) {
            self.on_query(&heard, None, now);
        }
    }

    /// Acts on each sentence whose pause has passed, and keeps what comes of it for a later call.
    pub(super) fn end_sentences(&mut self, now: Now) {
        let busy = self.devices.iter().filter(|(_, state)| state.microphone.is_busy());
        for device in busy.map(|(device, _)| device.clone()).collect::<Vec<_>>() {
            let microphone = &mut self.state_of(&device).microphone;
            microphone.sentence.take_if(|it| it.until <= now.instant && it.words.is_empty());
            if let Some(sentence) = microphone.sentence.as_ref().filter(|it| it.until <= now.instant) {
                let quoted = text::clipped(&sentence.words, 40);
                // The adapters' channels count up from 1.
                let channel = ChannelId(u64::MAX - self.next_number());
                let abilities = Some(Abilities::SILENT);
                self.channels
                    .insert(channel, ChannelState { device: device.clone(), abilities, ..ChannelState::default() });
                self.state_of(&device).microphone.stand_in = Some((channel, quoted));
                self.end_sentence(channel, &device, now);
                if self.state_of(&device).answers.is_empty() {
                    // The wearer's words have come between, so they must see the prompt anew.
                    self.interject(channel);
                    self.state_of(&device).ask_again();
                }
            }
            self.empty_stand_in(&device, now);
        }
    }

    fn empty_stand_in(&mut self, device: &DeviceId, now: Now) {
        let Some((channel, quoted)) = self.state_of(device).microphone.stand_in.clone() else { return };
        for effect in self
            .effects
            .extract_if(.., |it| matches!(it, ConversationEffect::Say(to, _) if *to == channel))
            .collect::<Vec<_>>()
        {
            if let ConversationEffect::Say(_, Say::Reply { utterance, .. }) = effect {
                let session = self.state_of(device).addressed().map(|session| session.id.clone());
                self.keep_reply(device, session, format!("You said \"{quoted}\": {}", utterance.text), now);
            }
        }
        if self.state_of(device).answers.iter().all(|answer| answer.channel != channel) {
            self.state_of(device).microphone.stand_in = None;
            self.close_channel(channel, None, now);
        }
    }
}
