//! Cards with buttons: what they offer, and what a press decides.

use std::time::Duration;

use super::world::{SOCKET, World, connected};
use crate::conversation::{Abilities, ChannelId, ConversationEvent, Heard, Say};
use crate::present::spoken::Medium;
use crate::relay::Decision;

const CARDS: Abilities = Abilities { medium: Some(Medium::screen(100)), has_buttons: true, ..SOCKET };
/// A command of this length fits on a card, but not beside its rule.
const CROWDED: usize = 65;

fn asked(abilities: Abilities, length: usize) -> (World, ChannelId, String) {
    let (mut world, channel) = connected(abilities);
    let prompt = world.ask("app", length);
    (world, channel, prompt)
}

/// Delivers all that is queued, and gives the part that concerns cards.
fn news(world: &mut World, channel: ChannelId) -> Vec<String> {
    world.said.clear();
    world.listen(channel);
    let describe = |say: &Say| match say {
        Say::Card { id, choices, .. } => Some(format!("{id} offers {}", choices.join(" "))),
        Say::ButtonResult { id, result } => Some(format!("{id} took {}", result.as_deref().unwrap_or("nothing"))),
        Say::CardClosed { id, choice } => Some(format!("{id} closed by {}", choice.unwrap_or("nobody"))),
        _ => None,
    };
    world.said.iter().filter_map(describe).collect()
}

#[test]
fn a_card_offers_only_what_it_shows() {
    for (abilities, length, choices) in [
        (CARDS, 0, "once always deny"),
        (CARDS, CROWDED, "once always deny"),
        (CARDS, 100, "deny"),
        (Abilities { is_lasting: false, ..CARDS }, 0, "once always deny"),
        (Abilities { is_lasting: false, ..CARDS }, CROWDED, "once deny"),
        (Abilities { longest_card: Some(50), ..CARDS }, 40, "deny"),
        (Abilities { preselects_first: true, ..CARDS }, 0, "deny once always"),
    ] {
        let (mut world, channel, prompt) = asked(abilities, length);
        assert_eq!(news(&mut world, channel), [format!("{prompt} offers {choices}")], "{length} on {abilities:?}");
    }
}

#[test]
fn a_press_decides_as_its_button_says_and_closes_the_card_elsewhere() {
    for (choice, decision) in [("once", Decision::Allow), ("always", Decision::Always), ("deny", Decision::DENY)] {
        let (mut world, channel, prompt) = asked(CARDS, 0);
        let other = world.connect(1, CARDS);
        world.listen(channel);
        world.listen(other);
        world.press(channel, &prompt, choice);
        assert_eq!(world.decisions, [decision]);
        assert_eq!(news(&mut world, channel), [format!("{prompt} took {choice}")]);
        assert_eq!(news(&mut world, other), [format!("{prompt} closed by {choice}")]);
    }
}

#[test]
fn a_button_that_was_not_offered_decides_nothing_and_the_card_comes_back() {
    let (mut world, channel, prompt) = asked(CARDS, 100);
    world.listen(channel);
    world.press(channel, &prompt, "once");
    assert_eq!(news(&mut world, channel), [format!("{prompt} took nothing"), format!("{prompt} offers deny")]);
}

#[test]
fn a_rule_that_did_not_fit_is_confirmed_on_a_card_of_its_own() {
    let (mut world, channel, prompt) = asked(CARDS, CROWDED);
    let second = format!("{prompt}.always");
    world.listen(channel);
    for card in [&prompt, &prompt, &second] {
        world.press(channel, card, "always");
    }
    assert_eq!(
        news(&mut world, channel).iter().filter(|it| **it == format!("{second} offers once always deny")).count(),
        1
    );
    world.wait(Duration::from_secs(1));
    world.say(channel, "yes");
    assert_eq!(world.decisions, []);
    world.listen(channel);
    // The world would look for the command on this card, and it was on the first.
    world.open_prompts.insert(prompt, String::new());
    world.press(channel, &second, "always");
    assert_eq!(world.decisions, [Decision::Always]);
}

#[test]
fn a_prompt_that_is_read_as_a_reply_has_the_whole_screen_and_no_buttons() {
    let (mut world, channel, prompt) = asked(Abilities { longest_card: Some(50), ..CARDS }, 40);
    world.listen(channel);
    world.say(channel, "repeat");
    assert!(world.listen(channel)[0].ends_with("Allow or deny?"));
    world.press(channel, &prompt, "once");
    assert_eq!(world.decisions, []);
}

#[test]
fn a_card_that_is_delivered_late_lends_its_buttons_to_no_other_prompt() {
    let (mut world, channel, first) = asked(CARDS, 0);
    let ticket = world.next_ticket(channel).unwrap();
    world.withdraw(&first);
    let second = world.ask("app", 100);
    world.converse(ConversationEvent::Heard(channel, Heard::Delivered(ticket)));
    world.press(channel, &second, "once");
    assert_eq!(world.decisions, []);
}
