//! Random interleavings of hooks, answers, disconnects and time. The world checks the promises.

use std::time::Duration;

use fastrand::Rng;

use super::world::{DEVICES, Fate, HIDDEN, World};
use crate::relay::*;

const SEEDS: usize = if option_env!("FEW_SEEDS").is_some() { 25 } else { 300 };
const SESSIONS: [&str; 3] = ["a", "b", "c"];
const AGENTS: [Option<&str>; 3] = [None, Some("x"), Some("y")];
const BUTTONS: [Button; 5] = [Button::Allow, Button::Allow, Button::Always, Button::Always, Button::Deny];

#[test]
fn promises_hold_in_any_order_of_events() {
    let (mut fates, mut rung) = (Vec::new(), Vec::new());
    for seed in 0..SEEDS as u64 {
        // Shown only on failure, where the last one is the culprit.
        println!("seed {seed}");
        let (mut random, mut world, mut seen) = (Rng::with_seed(seed), World::new(), Vec::new());
        for _ in 0..200 {
            step(&mut random, &mut world, &mut seen);
        }
        drain(&mut world);
        rung.extend(world.rung.iter().map(|notification| notification.kind));
        fates.extend(world.hooks.into_values().map(|hook| hook.fate));
    }
    assert!(rung.contains(&Kind::Waiting) && rung.contains(&Kind::Ended));
    for fate in
        [Fate::Passed, Fate::Decided(Decision::Allow), Fate::Decided(Decision::Always), Fate::Decided(Decision::DENY)]
    {
        assert!(fates.iter().filter(|other| **other == fate).count() > SEEDS / 6, "too few runs ended in {fate:?}");
    }
}

fn step(random: &mut Rng, world: &mut World, seen: &mut Vec<Card>) {
    let device = random.usize(..DEVICES.len());
    let (session, agent) = (random.choice(SESSIONS).unwrap(), random.choice(AGENTS).unwrap());
    let prompt = PromptId::from(format!("p{}", world.hooks.len().saturating_sub(random.usize(..4))));
    let button = random.choice(BUTTONS).unwrap();
    match random.u8(..127) {
        0..12 => {
            let dialogs = [Dialog::Shown, HIDDEN, Dialog::Hidden { watched: false }, Dialog::Absent];
            let (length, rule) =
                (random.choice([1, 1, 2, 9, 20, 40, 200]).unwrap(), random.choice([0, 1, 1, 30]).unwrap());
            world.ask(session, agent, random.choice(dialogs).unwrap(), length, rule);
        }
        12..45 => {
            if let Some(card) = world.card(device) {
                world.press(device, &card, button);
                seen.push(card);
            }
        }
        45..50 => {
            if let Some(card) = random.choice(seen.iter()) {
                world.press(device, card, button);
            }
        }
        50..75 => world.wait(Duration::from_millis(random.choice([1, 300, 599, 600, 700, 700, 2000]).unwrap())),
        75..77 => world.wait(Duration::from_secs(random.u64(20..70))),
        77..83 => world.join(device),
        83..85 => world.leave(device),
        85..87 => world.feed(Event::HookGone(prompt)),
        87..89 => world.session(session, SessionEvent::MovedOn(Sign::Call(prompt))),
        89..91 => world.session(session, SessionEvent::MovedOn(Sign::Asker(agent.map(Into::into)))),
        91..94 => {
            world.session(session, SessionEvent::DialogOpen(random.choice([None, Some(true), Some(false)]).unwrap()))
        }
        94 => world.session(session, SessionEvent::NeedsTerminal(Asker::default(), "form".into())),
        95..97 => world.session(session, SessionEvent::Input(world.now)),
        97 => world.feed(Event::Declared { away: random.bool() }),
        98 => world.pair(random.choice([0, 2, 3, 3]).unwrap()),
        99..103 => world.toggle_phone(),
        103..109 => {
            let allow = Answer::ALLOW;
            let answers = [allow, Answer::Always, Answer::Deny { message: None, stop: random.bool() }, Answer::Pass];
            world.answer(&prompt, random.choice(answers).unwrap());
        }
        109..114 => world.session(session, SessionEvent::Entry(Entry::User { message: 1, text: "hello".into() })),
        114..116 => world.lose_signal(device),
        116..119 => {
            let states = [Pushing::Off, Pushing::Doubtful, Pushing::Working, Pushing::Working];
            world.feed(Event::Pushing(random.choice(states).unwrap(), Default::default()));
        }
        119..121 => world.look(random.bool()),
        121 => world.unseen_input = Some(world.now),
        122..126 => {
            let outcome = random.choice([None, Some(TurnOutcome::Finished), Some(TurnOutcome::Failed)]).unwrap();
            world.session(session, outcome.map_or(SessionEvent::TurnBegan, super::alerts::ended))
        }
        _ => world.session(session, SessionEvent::Ended),
    }
}

/// Whatever came before, every open prompt rings and reaches fresh glasses, and then the relay rests.
fn drain(world: &mut World) {
    world.feed(Event::Pushing(Pushing::Working, Default::default()));
    world.wait(Duration::from_secs(200));
    world.feed(Event::Declared { away: true });
    world.wait(Duration::from_secs(200));
    assert!(world.shows_alert || world.hooks.values().all(|hook| hook.fate != Fate::Held), "a prompt never rang");
    world.pair(2);
    world.pair(3);
    world.join(2);
    loop {
        world.wait(Duration::from_secs(2));
        let Some(card) = world.card(2) else { break };
        world.press(2, &card, Button::Deny);
    }
    for (id, hook) in &world.hooks {
        assert_ne!(hook.fate, Fate::Held, "{id} of session {} never reached the glasses", hook.session);
    }
    world.wait(Duration::from_secs(60));
    assert!(world.is_quiet());
}
