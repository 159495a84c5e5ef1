//! For a device that gets one piece of text each time it calls.

use crate::conversation::Say;
use crate::conversation::outbox::Origin;

pub fn is_prompt(say: &Say) -> bool {
    say.utterance().is_some_and(|utterance| utterance.is_prompt)
}

/// The reply, or else the prompt, and then the messages that fit in `room` characters. The rest waits.
///
/// A prompt goes alone: beside other text it could go unread.
pub fn compose(mut said: Vec<Say>, room: usize) -> Vec<Say> {
    let lead =
        said.iter().position(|say| matches!(say, Say::Reply { .. })).or_else(|| said.iter().rposition(is_prompt));
    let lead = lead.map(|position| said.remove(position));
    let is_alone = lead.as_ref().is_some_and(is_prompt);
    said.retain(|say| matches!(say, Say::Push { .. }) && !is_prompt(say) && !is_alone);
    let mut used = 0;
    let fits = |say: &Say| {
        let is_first = used == 0;
        used += text(say).unwrap_or_default().chars().count() + 2;
        is_first || used <= room
    };
    lead.into_iter().chain(said).take_while(fits).collect()
}

pub fn text(say: &Say) -> Option<String> {
    let label = if matches!(say, Say::Push { origin: Origin::Reminder, .. }) { "Reminder: " } else { "" };
    Some(format!("{label}{}", say.utterance()?.text))
}
