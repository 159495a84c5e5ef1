//! One case for each rule that is slow or awkward to reach from outside.

use std::time::Duration;

use super::world::{SOCKET, World, connected};
use crate::conversation::Abilities;
use crate::relay::{Decision, Delivery, SessionEvent};

const SECOND: Duration = Duration::from_secs(1);

#[test]
fn a_yes_counts_from_one_to_sixty_seconds() {
    for (milliseconds, counts) in [(0, false), (999, false), (1000, true), (60_000, true), (60_001, false)] {
        let (mut world, channel) = connected(SOCKET);
        world.ask("app", 0);
        world.listen(channel);
        world.wait(Duration::from_millis(milliseconds));
        world.say(channel, "yes");
        assert_eq!(world.decisions == [Decision::Allow], counts, "after {milliseconds} ms");
        assert_eq!(world.listen(channel)[0].starts_with("Nothing was decided. app wants to run"), !counts);
    }
}

#[test]
fn the_agent_cannot_put_its_own_question_over_a_prompt() {
    let (mut world, channel) = connected(Abilities { has_display: true, ..SOCKET });
    world.ask("app", 0);
    world.write(channel);
    world.show("Tea?\u{202e}");
    assert_eq!(world.listen(channel), ["Tea?<U+202E>"]);
    world.wait(2 * SECOND);
    world.say(channel, "yes");
    assert_eq!(world.decisions, []);
}

#[test]
fn a_prompt_from_another_machine_names_it() {
    let (mut world, channel) = connected(SOCKET);
    world.host = Some("server");
    world.ask("app", 0);
    assert!(world.listen(channel)[0].starts_with("server: app wants to run"));
}

#[test]
fn a_slow_turn_is_answered_once_and_its_text_follows_as_a_push() {
    let (mut world, channel) = connected(SOCKET);
    world.say(channel, "Build it");
    world.wait(170 * SECOND);
    assert!(world.listen(channel)[0].starts_with("Claude is still working."));
    let answer = world.take_follow_up(Delivery::Delivered).unwrap();
    assert_eq!(world.listen(channel), [answer]);
}

#[test]
fn a_device_that_would_take_a_push_for_its_answer_gets_it_afterwards() {
    let (mut world, channel) = connected(Abilities { confuses_pushes: true, ..SOCKET });
    world.say(channel, "Build it");
    let note = world.notify(Duration::ZERO);
    assert!(world.listen(channel).is_empty());
    let answer = world.take_follow_up(Delivery::Delivered).unwrap();
    assert!(world.listen(channel).ends_with(&[answer, note]));
}

#[test]
fn messages_wait_for_the_speech_of_a_device_that_interrupts_itself_and_then_go_together() {
    let (mut world, channel) = connected(Abilities { interrupts_itself: true, ..SOCKET });
    world.wait(SECOND);
    let first = world.notify(Duration::ZERO);
    assert_eq!(world.listen(channel), [first]);
    let burst = [(); 2].map(|()| world.notify(Duration::ZERO));
    assert!(world.listen(channel).is_empty());
    world.wait(5 * SECOND);
    assert_eq!(world.listen(channel), [burst.join("\n\n")]);
}

#[test]
fn a_turn_goes_on_without_a_photo_that_does_not_come() {
    let (mut world, channel) = connected(Abilities { has_camera: true, ..SOCKET });
    world.say(channel, "Read this");
    world.wait(24 * SECOND);
    assert!(world.follow_ups.is_empty());
    world.wait(SECOND);
    assert!(world.follow_ups[0].text.ends_with("No photo came within 25 seconds."));
}

#[test]
fn speech_answers_our_voice_only_from_the_moment_that_it_ends() {
    for (began_after, counts) in [(0, false), (2000, false), (4999, false), (5000, true), (64_001, false)] {
        let mut world = World::new();
        let (channel, start) = (world.connect(0, SOCKET), world.now.instant);
        world.ask("app", 0);
        world.play(channel, 5 * SECOND);
        world.wait(Duration::from_millis(began_after + 4000));
        world.speak(channel, "Yes.", Some(start + Duration::from_millis(began_after)));
        assert_eq!(world.decisions == [Decision::Allow], counts, "after {began_after} ms");
    }
}

#[test]
fn a_recording_takes_a_clear_yes() {
    for (words, counts) in [("Okay.", false), ("Yeah", false), ("Yes?", false), ("Yes!", true), ("Go ahead.", true)] {
        let (mut world, channel) = connected(SOCKET);
        world.ask("app", 0);
        world.listen(channel);
        world.wait(2 * SECOND);
        world.speak(channel, words, Some(world.now.instant));
        assert_eq!(world.decisions == [Decision::Allow], counts, "{words}");
        assert!(world.follow_ups.is_empty());
    }
}

#[test]
fn an_echo_is_no_follow_up_but_a_phrase_from_our_words_is() {
    let (mut world, channel) = connected(Abilities { has_open_microphone: true, ..SOCKET });
    world.session("app", SessionEvent::Ended);
    world.say(channel, "Hello");
    assert_eq!(world.listen(channel), ["No Claude Code session is running."]);
    world.start("app");
    for words in ["No cloud code session is running", "Push. What is your answer?", "Session is running"] {
        world.speak(channel, words, Some(world.now.instant));
    }
    assert_eq!(Vec::from_iter(world.follow_ups.iter().map(|it| &it.text)), ["Session is running"]);
    assert!(world.listen(channel).is_empty());
}
