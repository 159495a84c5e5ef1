//! For a device that gets one piece of text each time it calls.

use super::channel::Channel;
use clv_core::conversation::outbox::ItemKind;
use clv_core::conversation::{Abilities, Heard, Say};

/// A reply or a prompt: what a caller waits for, and what comes first in the response.
pub fn is_lead(say: &Say) -> bool {
    matches!(say, Say::Reply { .. }) || say.is_prompt()
}

/// The reply, or else the newest prompt, and then the messages that fit in `room` characters. The rest waits.
///
/// A prompt goes alone: other text could hide it, or come between it and the yes that answers it. So a channel takes
/// no pushes while it waits for `said`, and only here gets its whole `abilities`.
pub fn compose(channel: &Channel, abilities: Abilities, mut said: Vec<Say>, room: usize) -> Vec<Say> {
    let reply = said.iter().position(|say| matches!(say, Say::Reply { .. }));
    let lead = reply.or_else(|| said.iter().rposition(Say::is_prompt)).map(|position| said.remove(position));
    if lead.as_ref().is_some_and(Say::is_prompt) {
        return Vec::from_iter(lead);
    }
    channel.tell(Heard::Ready(abilities));
    said.extend(channel.ready());
    said.retain(|say| matches!(say, Say::Push { .. }) && !say.is_prompt());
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
