//! The alert policy. The world checks that nothing rings while the user is looking.

use std::time::Duration;

use super::world::{Fate, HIDDEN, MOMENT, World, seconds};
use crate::relay::*;

fn pushing() -> World {
    let mut world = World::new();
    world.feed(Event::Pushing(Pushing::Working, Default::default()));
    world.start("s");
    world
}

fn ask(world: &mut World) -> PromptId {
    world.ask("s", None, Dialog::Shown, 2, 0)
}

pub fn ended(outcome: TurnOutcome) -> SessionEvent {
    SessionEvent::TurnEnded(LastTurn { outcome, ended_at: 0, changes: None })
}

fn work(world: &mut World, session: &str, time: u64, end: TurnOutcome) {
    world.session(session, SessionEvent::TurnBegan);
    world.wait(seconds(time));
    world.session(session, ended(end));
}

#[track_caller]
fn assert_rings_after(world: &mut World, time: Duration) -> Notification {
    let before = world.rung.len();
    world.wait(time - MOMENT);
    assert_eq!(world.rung.len(), before, "it rang early");
    world.wait(MOMENT);
    assert_eq!(world.rung.len(), before + 1);
    world.rung[before].clone()
}

#[track_caller]
fn assert_stays_silent(world: &mut World) {
    let before = world.rung.len();
    world.wait(seconds(40_000));
    assert_eq!(world.rung.len(), before);
    assert!(world.is_quiet());
}

#[test]
fn a_prompt_rings_once_and_is_cleared_by_its_answer() {
    let mut world = pushing();
    let prompt = ask(&mut world);
    let rung = assert_rings_after(&mut world, seconds(5));
    assert_eq!((rung.prompt.as_deref(), &*rung.body, rung.is_whole), (Some(&*prompt), "Bash: w0x0 w0x1", true));
    assert_stays_silent(&mut world);
    assert!(world.shows_alert);
    world.feed(Event::HookGone(prompt));
    assert!(!world.shows_alert);
    assert_eq!(world.samples, 1);
}

#[test]
fn a_quick_answer_or_no_target_costs_not_even_a_sample() {
    let mut answered = pushing();
    let prompt = ask(&mut answered);
    answered.wait(seconds(4));
    answered.feed(Event::HookGone(prompt));
    let mut without = World::new();
    ask(&mut without);
    for mut world in [answered, without] {
        assert_stays_silent(&mut world);
        assert_eq!(world.samples, 0);
    }
}

#[test]
fn input_that_only_the_sample_finds_puts_the_alert_off_until_the_user_has_left() {
    let mut world = pushing();
    ask(&mut world);
    world.unseen_input = Some(world.now);
    world.wait(seconds(40));
    world.unseen_input = Some(world.now);
    assert_rings_after(&mut world, seconds(60));
    assert_eq!(world.samples, 3);
}

#[test]
fn here_silences_and_away_rings_at_once() {
    let mut world = pushing();
    world.feed(Event::Declared { away: false });
    ask(&mut world);
    work(&mut world, "s", 100, TurnOutcome::Finished);
    assert_stays_silent(&mut world);
    world.feed(Event::Declared { away: true });
    assert_eq!(world.rung.len(), 1);
    assert_stays_silent(&mut world);
}

#[test]
fn an_app_in_view_is_enough_until_it_is_hidden_gone_or_silent() {
    let looking = || {
        let mut world = pushing();
        world.toggle_phone();
        ask(&mut world);
        for _ in 0..9 {
            world.look(true);
            world.wait(seconds(10));
        }
        assert!(world.rung.is_empty());
        world
    };
    let (mut hidden, mut gone) = (looking(), looking());
    hidden.look(false);
    gone.toggle_phone();
    assert_eq!((hidden.rung.len(), gone.rung.len()), (1, 1));
    assert_rings_after(&mut looking(), seconds(20));
}

#[test]
fn a_burst_rings_once_and_is_cleared_by_its_last_answer() {
    let mut world = pushing();
    let first = ask(&mut world);
    world.wait(seconds(4));
    let second = ask(&mut world);
    let rung = assert_rings_after(&mut world, seconds(1));
    assert_eq!((&*rung.title, rung.prompt.as_deref(), rung.is_whole), ("2 things need you", Some(&*first), false));
    let third = ask(&mut world);
    assert_eq!(assert_rings_after(&mut world, seconds(30)).title, "3 things need you");
    for prompt in [first, second, third] {
        assert!(world.shows_alert);
        world.feed(Event::HookGone(prompt));
    }
    assert!(!world.shows_alert);
    ask(&mut world);
    assert_rings_after(&mut world, seconds(5));
}

#[test]
fn a_long_command_cannot_be_allowed_from_its_notification() {
    let mut world = pushing();
    world.ask("s", None, Dialog::Shown, 20, 0);
    assert!(!assert_rings_after(&mut world, seconds(5)).is_whole);
}

#[test]
fn what_needs_the_terminal_rings_too() {
    let mut world = pushing();
    world.session("s", SessionEvent::NeedsTerminal(Asker::default(), "A form".into()));
    let rung = assert_rings_after(&mut world, seconds(5));
    assert_eq!((&*rung.title, &*rung.body, rung.prompt), ("Claude needs the terminal", "A form", None));
    world.session("s", SessionEvent::Hidden);
    assert!(!world.shows_alert);
}

#[test]
fn only_a_long_turn_rings_and_a_failure_leads() {
    let mut world = pushing();
    work(&mut world, "s", 59, TurnOutcome::Finished);
    assert_stays_silent(&mut world);
    work(&mut world, "s", 130, TurnOutcome::Finished);
    let rung = assert_rings_after(&mut world, seconds(5));
    assert_eq!((&*rung.gist.to_string(), &*rung.body), ("Claude Code is done", "Finished after 2m"));

    world.start("t");
    world.session("t", SessionEvent::TurnBegan);
    work(&mut world, "s", 60, TurnOutcome::Finished);
    world.session("t", ended(TurnOutcome::Failed));
    let rung = assert_rings_after(&mut world, seconds(5));
    assert_eq!((&*rung.gist.to_string(), &*rung.title), ("Claude Code has failed", "2 turns have ended"));
    assert_stays_silent(&mut world);
}

#[test]
fn an_ending_says_what_its_own_turn_changed_but_not_in_its_gist() {
    for (ended_at, body) in [(0, "Finished after 2m · 3 files, +40 −12"), (1, "Finished after 2m")] {
        let (mut world, changes) = (pushing(), ChangeCount { files: 3, added: 40, removed: 12 });
        work(&mut world, "s", 130, TurnOutcome::Finished);
        world.session("s", SessionEvent::TurnCounted { ended_at, changes });
        let rung = assert_rings_after(&mut world, seconds(5));
        assert_eq!((&*rung.gist.to_string(), &*rung.body), ("Claude Code is done", body));
    }
}

#[test]
fn an_ending_that_was_seen_or_overtaken_never_rings() {
    let afterwards: [fn(&mut World); 4] = [
        |world| world.unseen_input = Some(world.now),
        |world| world.look(true),
        |world| world.session("s", SessionEvent::Working(true)),
        |world| world.session("s", SessionEvent::Ended),
    ];
    for act in afterwards {
        let mut world = pushing();
        world.toggle_phone();
        work(&mut world, "s", 100, TurnOutcome::Finished);
        world.wait(seconds(1));
        act(&mut world);
        assert_stays_silent(&mut world);
    }
}

#[test]
fn an_ending_just_after_the_user_has_left_rings_late() {
    let mut world = pushing();
    world.session("s", SessionEvent::TurnBegan);
    world.wait(seconds(90));
    world.session("s", SessionEvent::Input(world.now));
    world.wait(seconds(10));
    world.session("s", ended(TurnOutcome::Finished));
    assert_rings_after(&mut world, seconds(50));
}

#[test]
fn a_target_holds_a_hidden_dialog_only_while_it_works_and_the_user_is_away() {
    let endings: [fn(&mut World); 2] = [
        |world| world.feed(Event::MachineInput(world.now)),
        |world| world.feed(Event::Pushing(Pushing::Doubtful, Default::default())),
    ];
    for end in endings {
        let mut world = pushing();
        let prompt = world.ask("s", Some("x"), HIDDEN, 1, 0);
        world.wait(seconds(40_000));
        assert_eq!(world.fate(&prompt), Fate::Held);
        end(&mut world);
        assert_eq!(world.fate(&prompt), Fate::Passed);
        let next = world.ask("s", Some("y"), HIDDEN, 1, 0);
        assert_eq!(world.fate(&next), Fate::Passed);
    }
}
