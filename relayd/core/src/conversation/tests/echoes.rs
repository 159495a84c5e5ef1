//! Recordings that seem to hold an answer, and may not.

use std::time::Duration;

use super::world::{SOCKET, World, connected};
use crate::conversation::{ChannelId, ConversationEvent, Heard};
use crate::relay::Decision;

const SECOND: Duration = Duration::from_secs(1);

/// With a prompt that may be answered now.
fn asked() -> (World, ChannelId) {
    let (mut world, channel) = connected(SOCKET);
    world.ask("app", 0);
    world.listen(channel);
    world.wait(SECOND);
    (world, channel)
}

#[test]
fn a_yes_that_we_were_playing_is_not_the_wearers() {
    // Each text plays for two seconds. The wait after it is in seconds, and then the recording begins.
    for (played, counts) in [
        (&[("Yes, it works", 1)][..], false),
        (&[("Yes, it works", 2)], true),
        (&[("Yesterday", 1)], true),
        (&[("Yes", 1), ("it works", 1)], false),
        (&[("Yes", 2), ("it works", 1)], false),
        (&[("Yes", 3), ("it works", 1)], true),
    ] {
        let (mut world, channel) = asked();
        for &(words, wait) in played {
            let until = world.now.instant + 2 * SECOND;
            world.converse(ConversationEvent::Heard(channel, Heard::Sounding { words: words.into(), until }));
            world.wait(wait * SECOND);
        }
        world.speak(channel, "Yes.", Some(world.now.instant));
        assert_eq!(world.decisions == [Decision::Allow], counts, "{played:?}");
    }
}

#[test]
fn a_misheard_piece_from_the_middle_of_our_speech_is_no_follow_up() {
    for (words, is_sent) in [("then delete the gold branches and", false), ("keep the main branch please", true)] {
        let mut world = World::new();
        let (channel, until) = (world.connect(0, SOCKET), world.now.instant + SECOND);
        let said = "All tests pass. I could then delete the old branches and tag the release.".into();
        world.converse(ConversationEvent::Heard(channel, Heard::Sounding { words: said, until }));
        world.speak(channel, words, Some(world.now.instant));
        assert_eq!(world.follow_ups.len(), usize::from(is_sent), "{words}");
    }
}

#[test]
fn a_scrap_of_our_words_or_of_a_refusal_does_nothing() {
    for (words, counts) in [
        ("…do it", false),
        ("…yes", true),
        ("Do it", true),
        ("your answer", false),
        ("What is your answer? Yes", false),
    ] {
        let (mut world, channel) = asked();
        world.speak(channel, words, Some(world.now.instant));
        assert_eq!(world.decisions == [Decision::Allow], counts, "{words}");
        assert!(world.follow_ups.is_empty(), "{words}");
    }
}

#[test]
fn a_yes_goes_to_the_session_only_if_it_cannot_have_been_for_a_prompt() {
    let (mut world, channel) = connected(SOCKET);
    let unfinished = world.ask("app", 0);
    world.write(channel);
    world.withdraw(&unfinished);
    world.say(channel, "yes");
    world.listen(channel);

    let began = world.now.instant;
    world.wait(SECOND);
    world.notify(Duration::ZERO);
    world.speak(channel, "Yes.", Some(began));
    assert!(world.follow_ups.is_empty());
    world.speak(channel, "Yes.", Some(world.now.instant));
    assert_eq!(world.follow_ups.len(), 1);
}
