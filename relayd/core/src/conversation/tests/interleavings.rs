//! Random interleavings of prompts, words, slow connections and time. The world checks the promises.

use std::time::Duration;

use fastrand::Rng;

use super::world::{DEVICES, SOCKET, World};
use crate::conversation::Abilities;
use crate::present::spoken::Medium;
use crate::relay::{Decision, Delivery, SessionEvent};

const SEEDS: usize = if option_env!("FEW_SEEDS").is_some() { 25 } else { 150 };
const SESSIONS: [&str; 2] = ["app", "shop"];
const WORDS: [&str; 12] =
    ["yes", "yes", "yes", "yes", "no", "always", "repeat", "skip", "status", "sessions", "go on", "read this"];

#[test]
fn promises_hold_in_any_order_of_events() {
    let mut decisions = Vec::new();
    for seed in 0..SEEDS as u64 {
        // Shown only on failure, where the last one is the culprit.
        println!("seed {seed}");
        let (mut random, mut world, mut notes) = (Rng::with_seed(seed), World::new(), Vec::new());
        for _ in 0..200 {
            step(&mut random, &mut world, &mut notes);
        }
        drain(&mut world);
        assert!(notes.iter().all(|note| world.written.contains(note)));
        decisions.append(&mut world.decisions);
    }
    for decision in [Decision::Allow, Decision::Always, Decision::DENY] {
        assert!(decisions.iter().filter(|it| **it == decision).count() > SEEDS / 15, "too few runs had {decision:?}");
    }
}

fn abilities(random: &mut Rng) -> Abilities {
    Abilities {
        medium: random.choice([Medium::ITS_VOICE, Medium::screen(100), Medium::screen(400)]),
        is_lasting: random.u8(..4) > 0,
        confuses_pushes: random.bool(),
        has_buttons: random.bool(),
        has_camera: random.bool(),
        has_display: random.bool(),
        ..SOCKET
    }
}

fn step(random: &mut Rng, world: &mut World, notes: &mut Vec<String>) {
    let session = random.choice(SESSIONS).unwrap();
    let prompt = world.open_prompts.keys().nth(random.usize(..2)).cloned().unwrap_or_default();
    match (random.u8(..100), random.choice(world.wires.keys().copied())) {
        (0..4, _) | (_, None) => _ = world.connect(random.usize(..DEVICES.len()), abilities(random)),
        (4..7, Some(channel)) => world.disconnect(channel),
        (7..13, _) => _ = world.ask(session, random.choice([0, 0, 50, 65, 200, 400]).unwrap()),
        (13..15, _) => world.withdraw(&prompt),
        (15..30, Some(channel)) => _ = world.listen(channel),
        (30..38, Some(channel)) => _ = world.write(channel),
        (38..42, Some(channel)) => world.acknowledge(channel),
        (42..60, Some(channel)) => world.say(channel, random.choice(WORDS).unwrap()),
        (60..68, Some(channel)) => {
            world.press(channel, &prompt, random.choice(["once", "always", "deny", "session"]).unwrap())
        }
        (68..85, _) => world.wait(Duration::from_millis(random.choice([1, 999, 1000, 3000, 3000]).unwrap())),
        (85..87, _) => world.wait(Duration::from_secs(random.u64(50..200))),
        (87..92, _) => _ = world.take_follow_up(random.choice([Delivery::Delivered, Delivery::Failed]).unwrap()),
        (92..94, _) => notes.push(world.notify(Duration::from_secs(random.u64(..3)))),
        (94..96, _) => world.show("Tea?"),
        (96, _) => world.session(session, SessionEvent::Ended),
        _ => world.start(session),
    }
}

/// Whatever came before, every query has its reply, and the outbox empties.
fn drain(world: &mut World) {
    world.wait(Duration::from_secs(200));
    for channel in world.wires.keys().copied().collect::<Vec<_>>() {
        world.listen(channel);
        assert!(world.wires[&channel].turns.is_empty(), "no reply to {:?}", world.wires[&channel].turns);
    }
    for device in 0..DEVICES.len() {
        let channel = world.connect(device, SOCKET);
        world.listen(channel);
    }
    assert_eq!(world.disk, []);
}
