//! For a microphone that is always on, and whose transcript comes in pieces: which words are for us, and when they end.
//!
//! The transcriber makes one call at a time, so holding a call would hold back the rest of the sentence. Each call is
//! therefore answered at once. Words that could reach a session wait here for a pause, and their outcome for a later call.

use std::collections::VecDeque;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::{Duration, Instant};

use super::channels::{ChannelState, PendingDelivery};
use super::talker::Talker;
use super::words::{self, Intent};
use super::{Abilities, ChannelId, Conversations, Effect, Now, Say};
use crate::agent::Agents;
use crate::present::accident::Timing;
use crate::present::{Ask, text};
use crate::relay::DeviceId;

/// How long a bare wake phrase waits for its words.
const ARMED: Duration = Duration::from_secs(8);
/// On the transcript's clock: words after a longer silence are for somebody else. Sooner, another voice may be the
/// wearer's, mislabelled.
const LONGEST_GAP: Duration = Duration::from_secs(3);
/// From the words whose call carried a prompt, through the transcriber and a notification, to the wearer's eyes.
const TIME_TO_SEE: Duration = Duration::from_secs(3);
/// Past this, the wearer has turned to somebody else.
const LONGEST_SENTENCE: usize = 600;
/// Longer than a call is retried. Not for ever, as each conversation's clock starts at 0.
const REPEATS_WITHIN: Duration = Duration::from_secs(180);
const MOST_REMEMBERED: usize = 256;
const NOT_THE_WEARER: &str = "That was not recognised as your voice, so I ignored it. Is your speech profile set up?";
const OTHER_VOICE: &str = "That may have gone on in another voice, so I sent none of it. Please say it again.";
const TOO_LONG: &str = "That was too long, so I sent none of it.";

/// The user's settings.
#[derive(Clone, Debug, PartialEq)]
pub struct Listening {
    /// A wake word besides the agents' names.
    pub name: Option<String>,
    /// With no more of the wearer's words for this long, the sentence is over.
    pub pause: Duration,
}

impl Default for Listening {
    fn default() -> Self {
        Self { name: None, pause: Duration::from_secs(3) }
    }
}

/// A stretch of one voice. Its times are on the transcript's own clock.
#[derive(Clone, Hash)]
pub struct Piece {
    pub text: String,
    pub is_wearer: bool,
    pub start: Duration,
    pub end: Duration,
}

/// It holds no words but those that follow a wake phrase.
#[derive(Default)]
pub struct OpenMicrophone {
    sentence: Option<Sentence>,
    /// When the wearer's last piece ended, if it did so in "hey".
    greeted: Option<Duration>,
    /// The hashes of the pieces that counted.
    taken: VecDeque<(u64, Instant)>,
    last_call: Option<Call>,
    /// The transcript's clock when the last prompt went out.
    prompted: Duration,
    /// Takes the reply to a sentence that ended between calls.
    stand_in: Option<(ChannelId, String)>,
}

#[derive(Clone, Copy)]
struct Call {
    hash: u64,
    end: Duration,
    at: Instant,
}

struct Sentence {
    words: String,
    began: Instant,
    end: Duration,
    until: Instant,
    /// It may have begun before the prompt was seen, so it answers nothing.
    is_early: bool,
    /// A part of it may have been marked as another voice, so it goes nowhere.
    may_be_partial: bool,
}

/// What a call's pieces came to.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum News {
    Nothing,
    Stranger,
    Words,
}

fn hash_of(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

impl OpenMicrophone {
    /// It needs its link to the relay.
    pub fn is_busy(&self) -> bool {
        self.sentence.is_some() || self.stand_in.is_some()
    }

    pub fn deadline(&self) -> Option<Instant> {
        self.sentence.as_ref().map(|sentence| sentence.until)
    }

    pub fn give_up(&mut self) {
        (self.sentence, self.stand_in) = (None, None);
    }

    fn words(&self) -> Option<&Sentence> {
        self.sentence.as_ref().filter(|sentence| !sentence.words.is_empty())
    }

    /// Says whether it is the last call again.
    fn note_call(&mut self, pieces: &[Piece], prompted_at: Option<Instant>, now: Instant) -> bool {
        if let Some(call) = self.last_call.filter(|call| prompted_at.is_some_and(|at| at >= call.at)) {
            self.prompted = call.end;
        }
        let Some(end) = pieces.iter().map(|piece| piece.end).max() else { return false };
        let hash = hash_of(pieces);
        self.last_call.replace(Call { hash, end, at: now }).is_some_and(|last| last.hash == hash)
    }

    fn is_new(&mut self, piece: &Piece, now: Instant) -> bool {
        let hash = hash_of((&piece.text, piece.start));
        self.taken.retain(|(_, at)| now.duration_since(*at) < REPEATS_WITHIN);
        if self.taken.iter().any(|(taken, _)| *taken == hash) {
            return false;
        }
        self.taken.truncate(MOST_REMEMBERED - 1);
        self.taken.push_front((hash, now));
        true
    }

    fn take(&mut self, piece: &Piece, listening: &Listening, agents: Agents, now: Instant) -> News {
        let follows = |end: Duration, gap: Duration| piece.end > end && piece.start.saturating_sub(end) <= gap;
        let is_greeted = piece.is_wearer && self.greeted.take().is_some_and(|end| follows(end, LONGEST_GAP));
        let names: Vec<_> =
            listening.name.as_deref().into_iter().chain(agents.short_names().map(|name| name as &str)).collect();
        let woken = words::after_wake_phrase(&piece.text, &names, is_greeted);
        let gap = if self.words().is_some() { LONGEST_GAP } else { ARMED };
        if !piece.is_wearer {
            if let Some(sentence) = &mut self.sentence {
                sentence.may_be_partial |= follows(sentence.end, gap);
            }
            return if woken.is_some() && self.is_new(piece, now) { News::Stranger } else { News::Nothing };
        }
        self.greeted = words::ends_in_greeting(&piece.text).then_some(piece.end);
        let goes_on = self.sentence.as_ref().is_some_and(|sentence| follows(sentence.end, gap));
        if !((woken.is_some() || goes_on) && self.is_new(piece, now)) {
            return News::Nothing;
        }
        // A new wake phrase takes back what still waits.
        let may_be_partial = woken.is_none() && self.sentence.as_ref().is_some_and(|it| it.may_be_partial);
        let mut sentence =
            self.sentence.take().filter(|it| woken.is_none() && !it.words.is_empty()).unwrap_or_else(|| {
                let spoken_for = self.last_call.map_or(piece.end, |call| call.end).saturating_sub(piece.start);
                Sentence {
                    words: String::new(),
                    began: now.checked_sub(spoken_for).unwrap_or(now),
                    end: piece.end,
                    until: now,
                    is_early: piece.start.saturating_sub(self.prompted) < TIME_TO_SEE,
                    may_be_partial,
                }
            });
        sentence.words = format!("{} {}", sentence.words, woken.unwrap_or(&piece.text).trim()).trim().into();
        sentence.end = piece.end;
        sentence.until = now + if sentence.words.is_empty() { ARMED } else { listening.pause };
        self.sentence = Some(sentence);
        News::Words
    }
}

impl Talker {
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
        let names_option = asked.is_some_and(|(asking, prompt)| match &prompt.ask {
            Ask::Questions(questions) => {
                words::choices(&sentence.words, &questions[asking.choices.len()], self.agents).is_some()
            }
            _ => false,
        });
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
        line: ChannelId,
        device: &DeviceId,
        pieces: &[Piece],
        how: &Listening,
        now: Now,
    ) {
        let talker = self.talker(device);
        if talker.listener.note_call(pieces, talker.last_said.as_ref().map(|said| said.at), now.instant) {
            // Our last response may have been lost, and a prompt with it.
            let is_answering = talker.listener.words().is_some();
            if !is_answering && talker.last_said.take().is_some() {
                talker.ask_again();
            }
        }
        let news = pieces.iter().map(|piece| talker.listener.take(piece, how, talker.agents, now.instant)).max();
        match (news, talker.listener.words()) {
            (_, Some(sentence)) if sentence.words.chars().count() > LONGEST_SENTENCE => {
                talker.listener.sentence = None;
                self.remark(line, "", TOO_LONG);
            }
            (Some(News::Words), Some(sentence)) if talker.keeps_to_itself(sentence) => {
                self.end_sentence(line, device, now)
            }
            (Some(News::Words), Some(sentence)) => {
                // With no ticket, as their own words do not come between a prompt and its answer.
                let text = format!("Heard: {}", text::line(&sentence.words));
                self.say(line, Say::Show { text, seconds: None });
            }
            (Some(News::Stranger), None) => self.remark(line, "", NOT_THE_WEARER),
            _ => {}
        }
        // Anybody's speech brings a call, so a message would soon push the prompt aside.
        let talker = self.talker(device);
        let is_free = talker.listener.words().is_none()
            && !talker.awaits_answer(now.instant)
            && talker.asked().is_none_or(|(asking, _)| asking.is_announced);
        if let Some(ChannelState { abilities: Some(abilities), undelivered, .. }) = self.lines.get_mut(&line) {
            abilities.takes_pushes =
                is_free && !undelivered.values().any(|it| matches!(it, PendingDelivery::Prompt { .. }));
        }
    }

    fn end_sentence(&mut self, line: ChannelId, device: &DeviceId, now: Now) {
        let talker = self.talker(device);
        let Some(sentence) = talker.listener.sentence.take() else { return };
        let is_harmless = talker.keeps_to_itself(&sentence);
        let Sentence { words, began, is_early, may_be_partial, .. } = sentence;
        if may_be_partial && !is_harmless {
            self.remark(line, "", OTHER_VOICE);
        } else if !self.take_as_answer(line, device, "", &words, began, is_early) {
            self.on_query(line, device, String::new(), words, None, now);
        }
    }

    /// Acts on each sentence whose pause has passed, and keeps what comes of it for a later call.
    pub(super) fn end_sentences(&mut self, now: Now) {
        let busy = self.talkers.iter().filter(|(_, talker)| talker.listener.is_busy());
        for device in busy.map(|(device, _)| device.clone()).collect::<Vec<_>>() {
            let listener = &mut self.talker(&device).listener;
            listener.sentence.take_if(|it| it.until <= now.instant && it.words.is_empty());
            if let Some(sentence) = listener.sentence.as_ref().filter(|it| it.until <= now.instant) {
                let quoted = text::clipped(&sentence.words, 40);
                // The adapters' lines count up from 1.
                let line = ChannelId(u64::MAX - self.next_number());
                let abilities = Some(Abilities { medium: None, takes_pushes: false, ..Abilities::BRIEF });
                self.lines.insert(line, ChannelState { abilities, ..ChannelState::new(device.clone()) });
                self.talker(&device).listener.stand_in = Some((line, quoted));
                self.end_sentence(line, &device, now);
                if self.talker(&device).answers.is_empty() {
                    // Their words have come between, so the wearer must see the prompt anew.
                    self.interject(line);
                    self.talker(&device).ask_again();
                }
            }
            self.empty_stand_in(&device, now);
        }
    }

    fn empty_stand_in(&mut self, device: &DeviceId, now: Now) {
        let Some((line, quoted)) = self.talker(device).listener.stand_in.clone() else { return };
        for effect in
            self.effects.extract_if(.., |it| matches!(it, Effect::Say(to, _) if *to == line)).collect::<Vec<_>>()
        {
            if let Effect::Say(_, Say::Reply { utterance, .. }) = effect {
                let session = self.talker(device).addressed().map(|session| session.id.clone());
                self.keep_reply(device, session, format!("You said \"{quoted}\": {}", utterance.text), now);
            }
        }
        if self.talker(device).answers.iter().all(|answer| answer.line != line) {
            self.talker(device).listener.stand_in = None;
            self.close_line(line, None, now);
        }
    }
}
