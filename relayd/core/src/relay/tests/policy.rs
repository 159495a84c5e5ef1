//! The hold policy, row by row.

use std::time::{Duration, Instant};

use super::world::{Fate, HIDDEN, MOMENT, World, seconds};
use crate::relay::*;

fn connected() -> World {
    let mut world = World::new();
    world.join(0);
    world.start("other");
    world
}

fn type_elsewhere(world: &mut World) {
    world.session("other", SessionEvent::Input(world.now));
}

#[track_caller]
fn assert_passes_after(world: &mut World, prompt: &PromptId, time: Duration) {
    world.wait(time - MOMENT);
    assert_eq!(world.fate(prompt), Fate::Held);
    world.wait(MOMENT);
    assert_eq!(world.fate(prompt), Fate::Passed);
}

#[track_caller]
fn assert_stays(world: &mut World, prompt: &PromptId) {
    world.wait(seconds(40_000));
    assert_eq!(world.fate(prompt), Fate::Held);
}

#[test]
fn what_is_held_depends_on_the_dialog_and_the_devices() {
    use Fate::{Held, Passed};
    let rows = [
        (Dialog::Shown, [Passed, Held, Held]),
        (HIDDEN, [Passed, Passed, Held]),
        (Dialog::Absent, [Passed, Held, Held]),
    ];
    for (dialog, fates) in rows {
        let mut unpaired = World::new();
        unpaired.pair(0);
        for (mut world, fate) in [unpaired, World::new(), connected()].into_iter().zip(fates) {
            let prompt = world.ask("s", None, dialog, 1, 0);
            assert_eq!(world.fate(&prompt), fate, "{dialog:?}");
        }
    }
}

#[test]
fn a_shown_dialog_is_held_through_typing_and_absence_but_not_unpairing() {
    let mut world = connected();
    let prompt = world.ask("s", None, Dialog::Shown, 1, 0);
    world.session("s", SessionEvent::Input(world.now));
    world.leave(0);
    assert_stays(&mut world, &prompt);
    world.pair(0);
    assert_eq!(world.fate(&prompt), Fate::Passed);
}

#[test]
fn a_key_in_its_terminal_lets_a_hidden_dialog_go_and_an_older_key_does_not() {
    let mut world = connected();
    let before = world.now;
    world.wait(MOMENT);
    let prompt = world.ask("s", Some("x"), HIDDEN, 1, 0);
    world.session("s", SessionEvent::Input(before));
    assert_eq!(world.fate(&prompt), Fate::Held);
    world.session("s", SessionEvent::Input(world.now));
    assert_eq!(world.fate(&prompt), Fate::Passed);
    assert!(world.card(0).unwrap().text.contains("needs the terminal"));
    world.session("s", SessionEvent::MovedOn(Sign::Call(prompt)));
    assert!(world.card(0).is_none());
}

#[test]
fn at_the_desk_a_hidden_dialog_waits_30_s_from_the_last_work_on_its_card() {
    let mut world = connected();
    type_elsewhere(&mut world);
    let prompt = world.ask("s", Some("x"), HIDDEN, 40, 0);
    world.wait(seconds(20));
    world.press(0, &world.card(0).unwrap(), Button::Allow);
    assert_passes_after(&mut world, &prompt, seconds(30));
}

#[test]
fn away_a_hidden_dialog_waits_until_30_s_after_the_user_is_back() {
    let mut world = connected();
    type_elsewhere(&mut world);
    world.wait(seconds(31));
    let prompt = world.ask("s", Some("x"), HIDDEN, 1, 0);
    assert_stays(&mut world, &prompt);
    type_elsewhere(&mut world);
    world.wait(seconds(10));
    type_elsewhere(&mut world);
    assert_passes_after(&mut world, &prompt, seconds(20));
}

#[test]
fn where_input_cannot_be_watched_a_hidden_dialog_waits_30_s() {
    let mut world = connected();
    let prompt = world.ask("s", Some("x"), Dialog::Hidden { watched: false }, 1, 0);
    assert_passes_after(&mut world, &prompt, seconds(30));
}

#[test]
fn a_device_that_drops_gets_60_s_to_return() {
    let mut world = connected();
    let prompt = world.ask("s", Some("x"), HIDDEN, 1, 0);
    world.leave(0);
    world.wait(seconds(59));
    world.join(0);
    assert_stays(&mut world, &prompt);
    world.leave(0);
    assert_passes_after(&mut world, &prompt, seconds(60));
}

#[test]
fn a_card_that_was_taken_down_over_a_dead_connection_goes_when_the_device_returns() {
    let mut world = connected();
    let first = world.ask("s", None, Dialog::Shown, 1, 0);
    world.lose_signal(0);
    world.feed(Event::HookGone(first));
    let unseen = world.ask("third", None, Dialog::Shown, 1, 0);
    world.feed(Event::HookGone(unseen));
    let second = world.ask("other", None, Dialog::Shown, 1, 0);
    world.join(0);
    assert_eq!(Vec::from_iter(world.glasses[0].cards.values().map(|card| &card.id)), [&second]);
}

#[test]
fn input_on_the_machine_counts_except_while_the_user_is_leaving() {
    let mut world = connected();
    world.feed(Event::Declared { away: true });
    world.wait(seconds(5));
    world.feed(Event::MachineInput(world.now));
    let prompt = world.ask("s", Some("x"), HIDDEN, 1, 0);
    assert_stays(&mut world, &prompt);
    world.feed(Event::MachineInput(world.now));
    assert_passes_after(&mut world, &prompt, seconds(30));
}

#[test]
fn away_and_here_hold_until_a_sign_to_the_contrary() {
    let mut world = connected();
    type_elsewhere(&mut world);
    world.feed(Event::Declared { away: true });
    let prompt = world.ask("s", Some("x"), HIDDEN, 1, 0);
    assert_stays(&mut world, &prompt);
    type_elsewhere(&mut world);
    assert_passes_after(&mut world, &prompt, seconds(30));

    world.feed(Event::Declared { away: false });
    world.wait(seconds(1000));
    let prompt = world.ask("s", Some("x"), HIDDEN, 1, 0);
    assert_passes_after(&mut world, &prompt, seconds(30));

    let prompt = world.ask("s", Some("x"), HIDDEN, 40, 0);
    world.wait(seconds(1));
    world.press(0, &world.card(0).unwrap(), Button::Allow);
    assert_stays(&mut world, &prompt);
}

#[test]
fn a_sign_closes_only_what_its_agent_asked() {
    let mut world = connected();
    let prompts = [("s", None), ("s", Some("x")), ("t", Some("x"))]
        .map(|(session, agent)| world.ask(session, agent, Dialog::Shown, 1, 0));
    world.session("s", SessionEvent::MovedOn(Sign::Asker(Some("x".into()))));
    assert_eq!(prompts.map(|prompt| world.fate(&prompt)), [Fate::Held, Fate::Passed, Fate::Held]);
}

#[test]
fn a_dialog_that_goes_closes_shown_prompts_only_and_only_once_it_was_there() {
    let mut world = connected();
    let (shown, hidden) = (world.ask("s", None, Dialog::Shown, 1, 0), world.ask("s", Some("x"), HIDDEN, 1, 0));
    world.session("s", SessionEvent::DialogOpen(Some(false)));
    assert_stays(&mut world, &shown);
    world.session("s", SessionEvent::DialogOpen(Some(true)));
    world.session("s", SessionEvent::DialogOpen(Some(false)));
    assert_eq!([world.fate(&shown), world.fate(&hidden)], [Fate::Passed, Fate::Held]);
}

#[test]
fn late_news_of_the_dialog_before_closes_nothing() {
    let mut world = connected();
    world.session("other", SessionEvent::DialogOpen(Some(true)));
    let prompt = world.ask("other", None, Dialog::Shown, 1, 0);
    world.session("other", SessionEvent::DialogOpen(Some(false)));
    world.wait(Duration::from_millis(200));
    world.session("other", SessionEvent::DialogOpen(Some(true)));
    assert_stays(&mut world, &prompt);
}

#[test]
fn a_dialog_that_outlasts_an_allow_needs_the_terminal() {
    let mut world = connected();
    world.ask("s", None, Dialog::Shown, 1, 0);
    world.session("s", SessionEvent::DialogOpen(Some(true)));
    world.wait(seconds(5));
    world.press(0, &world.card(0).unwrap(), Button::Allow);
    world.wait(seconds(3));
    assert_eq!(world.card(0).unwrap().text, "Claude needs the terminal\nBash w0x0");
    assert_eq!(world.states["s"], State::NeedsTerminal);
    world.session("s", SessionEvent::DialogOpen(Some(false)));
    assert!(world.card(0).is_none());
}

#[test]
fn a_deny_that_stops_the_turn_is_not_sent_after_the_faintest_sign_of_an_answer() {
    let mut world = connected();
    world.toggle_phone();
    world.session("other", SessionEvent::DialogOpen(Some(true)));
    let prompt = world.ask("other", None, Dialog::Shown, 1, 0);
    world.session("other", SessionEvent::DialogOpen(Some(false)));
    world.answer(&prompt, Answer::Deny { message: None, stop: true });
    assert_eq!(
        (world.fate(&prompt), world.phone.refusal),
        (Fate::Passed, Some("That prompt is no longer open.".into()))
    );
}

#[test]
fn a_phone_resumes_where_it_was_or_else_starts_over_with_history() {
    let mut world = connected();
    let tell = |world: &mut World, count| {
        for _ in 0..count {
            world.session("other", SessionEvent::Entry(Entry::User { message: 1, text: "hi".into() }));
        }
    };
    tell(&mut world, 30);
    world.toggle_phone();
    world.toggle_phone();
    tell(&mut world, 70);
    world.toggle_phone();
    // The note of the gap has the number of the last message that it stands for.
    assert_eq!(world.phone.seqs, Vec::from_iter(10..=100));
    world.toggle_phone();
    tell(&mut world, 900);
    world.toggle_phone();
    assert_eq!(world.phone.seqs, Vec::from_iter(980..=1000));
}

#[test]
fn a_device_that_is_revoked_starts_the_same_60_s_and_other_news_of_pairings_does_not() {
    let mut world = World::new();
    world.join(2);
    let prompt = world.ask("s", Some("x"), HIDDEN, 1, 0);
    world.pair(2);
    world.wait(seconds(10));
    world.pair(1);
    assert_passes_after(&mut world, &prompt, seconds(50));
}

#[test]
fn a_link_that_only_listens_keeps_no_hidden_dialog() {
    let mut world = connected();
    let prompt = world.ask("s", Some("x"), HIDDEN, 1, 0);
    world.feed(Event::Device(world.glasses[0].link.unwrap(), DeviceEvent::Present(false)));
    world.wait(seconds(10));
    world.leave(0);
    assert_passes_after(&mut world, &prompt, seconds(50));
}

#[test]
fn only_a_device_that_shows_a_prompt_whole_can_say_that_it_is_worked_on() {
    let mut world = connected();
    world.toggle_phone();
    let prompt = world.ask("s", Some("x"), Dialog::Hidden { watched: false }, 1, 0);
    for link in [world.phone.link, world.glasses[0].link] {
        world.wait(seconds(10));
        world.feed(Event::Device(link.unwrap(), DeviceEvent::WorkingOn { prompt: prompt.to_string() }));
    }
    assert_passes_after(&mut world, &prompt, seconds(20));
}

#[test]
fn presence_follows_the_latest_sign() {
    enum Sign {
        Key,
        Machine,
        Away,
        Here,
    }
    use Sign::*;
    // Each sign has its second. Then come a second, whether the user is at the desk in it, and since when.
    let rows = [
        (&[(Key, 0)][..], 59, Some(0)),
        (&[(Key, 0)], 60, None),
        (&[(Key, 30), (Key, 0)], 89, Some(30)),
        (&[(Key, 0), (Key, 30)], 89, Some(0)),
        (&[(Away, 10), (Key, 10)], 10, None),
        (&[(Away, 0), (Machine, 15)], 15, None),
        (&[(Away, 0), (Machine, 16)], 16, Some(16)),
        (&[(Machine, 0)], 0, Some(0)),
        (&[(Here, 5), (Key, 10)], 999, Some(5)),
        (&[(Key, 0), (Here, 10)], 999, Some(0)),
        (&[(Key, 0), (Here, 70)], 999, Some(70)),
    ];
    let start = Instant::now();
    for (row, (signs, when, since)) in rows.into_iter().enumerate() {
        let mut relay = Relay::default();
        for (sign, second) in signs {
            let at = start + seconds(*second);
            match sign {
                Key => relay.presence.note_input(at),
                Machine => relay.presence.note_machine_input(at),
                Away | Here => relay.presence.declare(matches!(sign, Away), at),
            }
        }
        let arrived = relay.presence.arrived.filter(|_| relay.is_user_at_desk(start + seconds(when)));
        assert_eq!(arrived, since.map(|since| start + seconds(since)), "row {row}");
    }
}

#[test]
fn a_session_that_ends_or_is_hidden_lets_go_of_its_own_prompts_only() {
    for event in [SessionEvent::Ended, SessionEvent::Hidden] {
        let mut world = connected();
        let prompts = ["s", "t"].map(|session| world.ask(session, None, Dialog::Shown, 1, 0));
        world.session("s", event);
        assert_eq!(prompts.map(|prompt| world.fate(&prompt)), [Fate::Passed, Fate::Held]);
    }
}
