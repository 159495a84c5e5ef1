//! For a device that gets one piece of text each time it calls.

use clv_core::conversation::Say;
use clv_core::conversation::outbox::ItemKind;

/// The one thing to put to the wearer: the reply, or else the newest prompt.
pub fn take_lead(said: &mut Vec<Say>) -> Option<Say> {
    let reply = said.iter().position(|say| matches!(say, Say::Reply { .. }));
    Some(said.remove(reply.or_else(|| said.iter().rposition(Say::is_prompt))?))
}

/// The reply, or else the prompt, and then the messages that fit in `room` characters. The rest waits.
///
/// A prompt goes alone: beside other text it could go unread.
pub fn compose(mut said: Vec<Say>, room: usize) -> Vec<Say> {
    let lead = take_lead(&mut said);
    let is_alone = lead.as_ref().is_some_and(Say::is_prompt);
    said.retain(|say| matches!(say, Say::Push { .. }) && !say.is_prompt() && !is_alone);
    let mut used = 0;
    let fits = |say: &Say| {
        let is_first = used == 0;
        used += text(say).unwrap_or_default().chars().count() + 2;
        is_first || used <= room
    };
    lead.into_iter().chain(said).take_while(fits).collect()
}

pub fn text(say: &Say) -> Option<String> {
    let label = if matches!(say, Say::Push { kind: ItemKind::Reminder, .. }) { "Reminder: " } else { "" };
    Some(format!("{label}{}", say.utterance()?.text))
}
