//! Which words answer a prompt, and which prompt they answer.

use std::time::Duration;

use super::world::{DEVICES, SOCKET, World, connected};
use crate::conversation::{Abilities, ChannelId, ConversationEvent, Heard};
use crate::present::spoken::Medium;
use crate::relay::{Decision, SessionEvent};

const MEAL: [(&str, [&str; 2]); 2] = [("Drink?", ["Tea", "Gin"]), ("Food?", ["Egg", "Ham"])];

/// Hears all that is queued, says the words in good time, and gives what comes back.
fn reply(world: &mut World, channel: ChannelId, words: &str) -> String {
    world.listen(channel);
    world.wait(Duration::from_secs(2));
    world.say(channel, words);
    world.listen(channel).join("|")
}

#[test]
fn only_a_yes_or_a_no_decides() {
    for (words, start, decisions) in [
        ("yes", "Allowed.", &[Decision::Allow][..]),
        ("no", "Denied.", &[Decision::DENY]),
        ("always", "Speech allows only once. app wants", &[]),
        ("repeat", "app wants", &[]),
        ("status", "app wants", &[]),
    ] {
        let (mut world, channel) = connected(SOCKET);
        world.ask("app", 0);
        let said = reply(&mut world, channel, words);
        assert!(said.starts_with(start) && world.decisions == decisions, "{words}: {said}");
        assert!(world.follow_ups.is_empty());
    }
}

#[test]
fn questions_are_answered_in_turn_and_only_by_an_option() {
    let (mut world, channel) = connected(Abilities { has_buttons: true, ..SOCKET });
    world.ask_questions(&MEAL);
    assert!(reply(&mut world, channel, "yes").starts_with("Name an option. app asks: Drink?"));
    assert_eq!(reply(&mut world, channel, "two"), "app asks: Food? 1: Egg. 2: Ham. Which one?");
    assert_eq!(reply(&mut world, channel, "one"), "Answered.");
    assert_eq!(world.decisions, [Decision::Answers(vec![(0, vec!["Gin".into()]), (1, vec!["Egg".into()])])]);
}

#[test]
fn a_number_said_twice_does_not_answer_the_next_question_unheard() {
    for abilities in [SOCKET, Abilities::BRIEF] {
        let (mut world, channel) = connected(abilities);
        world.ask_questions(&MEAL);
        world.listen(channel);
        world.wait(Duration::from_secs(2));
        world.say(channel, "two");
        world.say(channel, "two");
        assert_eq!(world.decisions, []);
    }
}

#[test]
fn a_question_that_did_not_fit_takes_no_answer() {
    let (mut world, channel) = connected(Abilities { medium: Some(Medium::screen(30)), ..SOCKET });
    world.ask_questions(&MEAL[..1]);
    assert!(reply(&mut world, channel, "tea").starts_with("Too long"));
    assert_eq!(world.decisions, []);
}

#[test]
fn a_skipped_prompt_takes_no_answer_until_it_is_repeated() {
    let (mut world, channel) = connected(SOCKET);
    let (first, second) = (world.ask("app", 0), world.ask("app", 0));
    assert!(reply(&mut world, channel, "skip").contains(&format!("run: {second}x")));
    assert_eq!(reply(&mut world, channel, "no"), "Denied.");
    assert_eq!(reply(&mut world, channel, "yes"), "Say \"repeat\" to hear what waits.");
    assert!(reply(&mut world, channel, "repeat").contains(&format!("run: {first}x")));
    assert_eq!(reply(&mut world, channel, "yes"), "Allowed.");
}

#[test]
fn a_yes_that_comes_after_its_prompt_has_closed_is_not_sent_to_the_session() {
    for (words, is_sent) in [("yes", false), ("Carry on", true)] {
        let (mut world, channel) = connected(SOCKET);
        let prompt = world.ask("app", 0);
        world.listen(channel);
        world.withdraw(&prompt);
        reply(&mut world, channel, words);
        assert_eq!(world.follow_ups.len(), usize::from(is_sent), "{words}");
    }
}

#[test]
fn an_interrupt_stops_only_the_session_that_is_addressed() {
    let (mut world, channel) = connected(SOCKET);
    world.start("shop");
    let (other, own) = (world.ask("shop", 0), world.ask("app", 0));
    reply(&mut world, channel, "switch to app");
    for _ in 0..2 {
        world.converse(ConversationEvent::Heard(channel, Heard::Interrupt { turn: String::new() }));
    }
    assert_eq!(world.decisions, [Decision::Deny { message: None, stop: true }]);
    assert!(world.open_prompts.contains_key(&other) && !world.open_prompts.contains_key(&own));
}

#[test]
fn words_go_to_the_session_that_was_named() {
    for (name, expected) in [("shop", "shop"), ("two", "web shop"), ("webshop", "web shop"), ("web", "web shop")] {
        let (mut world, channel) = connected(SOCKET);
        for session in ["web shop", "shop", "last"] {
            world.start(session);
        }
        reply(&mut world, channel, &format!("switch to {name}"));
        reply(&mut world, channel, "Build it");
        assert_eq!(Vec::from_iter(world.follow_ups.iter().map(|it| &*it.session)), [expected], "{name}");
    }
}

#[test]
fn a_hidden_dialog_is_held_only_for_a_channel_that_could_put_it() {
    let is_held = |world: &mut World| {
        world.agent = Some("scout");
        let prompt = world.ask("app", 0);
        world.open_prompts.contains_key(&prompt)
    };
    let (mut world, _) = connected(Abilities { medium: None, ..SOCKET });
    assert!(!is_held(&mut world));

    let (mut world, channel) = connected(SOCKET);
    assert!(is_held(&mut world));
    world.say(channel, "Build it");
    world.disconnect(channel);
    assert!(!is_held(&mut world), "a device that is only owed a reply counts as there");
    let channel = world.connect(0, SOCKET);
    assert!(is_held(&mut world));
    world.session("app", SessionEvent::Ended);
    world.disconnect(channel);
    world.start("app");
    assert!(!is_held(&mut world));
}

#[test]
fn a_channel_that_was_replaced_or_revoked_answers_nothing() {
    let (mut world, older) = connected(SOCKET);
    let channel = world.connect(0, SOCKET);
    assert!(!world.wires.contains_key(&older));
    world.ask("app", 0);
    world.listen(channel);
    world.converse(ConversationEvent::Revoked(DEVICES[0].into()));
    assert_eq!(reply(&mut world, channel, "yes"), "");
    assert_eq!(world.decisions, []);
}

#[test]
fn a_longer_recording_is_no_echo_for_its_length() {
    let (mut world, channel) = connected(SOCKET);
    world.speak(channel, "Run all of the tests", Some(world.now.instant));
    assert_eq!(world.follow_ups.len(), 1);
}

#[test]
fn a_new_connection_hears_the_prompt_again_and_a_silent_one_replaces_nothing() {
    let (mut world, channel) = connected(SOCKET);
    world.ask("app", 0);
    world.listen(channel);
    world.connect(0, Abilities { medium: None, ..SOCKET });
    assert!(world.wires.contains_key(&channel));
    let channel = world.connect(0, SOCKET);
    assert!(world.listen(channel).concat().starts_with("app wants to run"));
}

#[test]
fn a_device_that_always_listens_is_asked_too() {
    let (mut world, channel) = connected(Abilities { has_open_microphone: true, ..SOCKET });
    world.ask("app", 0);
    assert_eq!(reply(&mut world, channel, "yes"), "Allowed.");
}
