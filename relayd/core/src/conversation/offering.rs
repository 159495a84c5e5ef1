//! Offers the outbox's items to the lines that can take them, each item once on a line.

use std::time::{Duration, Instant};

use super::channels::{ChannelState, PendingDelivery};
use super::outbox::{self, Item};
use super::{Conversations, Effect, Now, Say};
use crate::present::spoken::{Room, Utterance};

/// A phone's voice, at 150 words a minute.
const TIME_PER_WORD: Duration = Duration::from_millis(400);
/// A message straight after a prompt would come between it and its answer.
const TIME_TO_ANSWER: Duration = Duration::from_secs(10);
/// On a new line, an open prompt is put within this time, and would stop a message that went first.
const TIME_FOR_A_PROMPT: Duration = Duration::from_millis(200);
const BETWEEN_JOINED: &str = "\n\n";

/// How long a device that interrupts itself is likely to go on speaking. It never says so itself.
#[derive(Default)]
pub struct Speech {
    /// The length of what has just been sent, until the time is known.
    undated: Option<Duration>,
    pub ends: Option<Instant>,
}

impl Speech {
    pub fn begin(&mut self, utterance: &Utterance) {
        let speaking = TIME_PER_WORD * utterance.text.split_whitespace().count() as u32;
        self.undated = Some(if utterance.is_prompt { speaking + TIME_TO_ANSWER } else { speaking });
    }

    pub fn leave_room_for_a_prompt(&mut self) {
        self.undated = Some(TIME_FOR_A_PROMPT);
    }

    fn advance_to(&mut self, now: Instant) {
        if let Some(length) = self.undated.take() {
            self.ends = Some(now + length);
        }
        self.ends.take_if(|ends| *ends <= now);
    }
}

impl Conversations {
    pub(super) fn offer_outbox(&mut self, now: Now) {
        self.effects.extend(outbox::prune(&mut self.outbox, now.time).into_iter().map(|item| Effect::Discard(item.id)));
        self.offered_until = now.time;
        self.lines.values_mut().for_each(|line| line.speech.advance_to(now.instant));
        if self.outbox.is_empty() {
            return;
        }
        let mut offers = Vec::new();
        for (&id, line) in &self.lines {
            let Some((abilities, talker)) = line.abilities.zip(self.talkers.get(&line.device)) else { continue };
            let is_busy = line.speech.ends.is_some() || abilities.confuses_pushes && talker.is_waiting_on(id);
            if !abilities.takes_pushes || is_busy {
                continue;
            }
            let is_sent = |item: &Item| line.undelivered.values().any(|delivery| delivery.carries(item));
            let due =
                self.outbox.iter().filter(|item| item.due <= now.time && item.is_for(&talker.name) && !is_sent(item));
            if abilities.interrupts_itself {
                offers.extend(joined(due, room_on(line)).map(|(ids, item)| (id, ids, item)));
            } else {
                offers.extend(due.map(|item| (id, vec![item.id.clone()], item.clone())));
            }
        }
        for (line, ids, Item { id, origin, text, .. }) in offers {
            self.send(line, PendingDelivery::Items(ids), |ticket| Say::Push {
                ticket,
                id,
                origin,
                utterance: text.into(),
            });
            self.lines.entry(line).and_modify(|line| line.speech.advance_to(now.instant));
        }
    }
}

/// In characters. A silenced device has only its screen, so nothing is joined past the end of that.
fn room_on(line: &ChannelState) -> usize {
    match line.abilities.and_then(|abilities| abilities.medium?.screen) {
        Some(Room::Characters(room)) => room,
        _ => usize::MAX,
    }
}

/// The first item with the texts of as many more as fit in `room`, and the ids of them all.
fn joined<'a>(mut items: impl Iterator<Item = &'a Item>, room: usize) -> Option<(Vec<String>, Item)> {
    let mut whole = items.next()?.clone();
    let mut ids = vec![whole.id.clone()];
    for item in items {
        let text = format!("{}{BETWEEN_JOINED}{}", whole.text, item.text);
        if text.chars().count() > room {
            break;
        }
        whole.text = text;
        ids.push(item.id.clone());
    }
    Some((ids, whole))
}
