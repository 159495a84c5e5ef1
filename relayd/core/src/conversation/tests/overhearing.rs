//! An open microphone: the wearer among other voices, in pieces and with repeats.

use std::time::Duration;

use fastrand::Rng;

use super::world::{DEVICES, World};
use crate::conversation::words::after_wake_phrase;
use crate::conversation::{ConversationEvent, TranscriptPiece};
use crate::relay::Decision;

const SEEDS: usize = if option_env!("FEW_SEEDS").is_some() { 5 } else { 40 };
const ASKED: &str = "app wants to run";
const PAUSE: f64 = 3.0;

struct Room {
    world: World,
    /// The transcript's.
    clock: Duration,
    last_call: Vec<TranscriptPiece>,
}

impl Room {
    fn new() -> Self {
        Self { world: World::new(), clock: Duration::ZERO, last_call: Vec::new() }
    }

    /// With a prompt that was shown long enough ago to be answered.
    fn asked(length: usize) -> Self {
        let mut room = Self::new();
        room.world.ask("app", length);
        assert!(room.other("Nice day.")[0].contains(ASKED));
        room.wait(4.0);
        room
    }

    fn wait(&mut self, seconds: f64) {
        self.clock += Duration::from_secs_f64(seconds);
        self.world.wait(Duration::from_secs_f64(seconds));
    }

    fn speak(&mut self, text: &str, is_wearer: bool) -> Vec<String> {
        let start = self.clock;
        self.wait(0.5);
        self.last_call = vec![TranscriptPiece { text: text.into(), is_wearer, start, end: self.clock }];
        self.retry()
    }

    fn retry(&mut self) -> Vec<String> {
        self.world.overhear(&self.last_call)
    }

    fn wearer(&mut self, text: &str) -> Vec<String> {
        self.speak(text, true)
    }

    fn other(&mut self, text: &str) -> Vec<String> {
        self.speak(text, false)
    }

    /// The decisions and follow-ups, once all has gone quiet.
    fn outcome(&mut self) -> (Vec<Decision>, Vec<String>) {
        self.wait(PAUSE);
        (std::mem::take(&mut self.world.decisions), self.world.follow_ups.drain(..).map(|it| it.text).collect())
    }
}

#[test]
fn the_wake_phrase_opens_a_sentence() {
    for (text, expected) in [
        ("Hey Claude, yes.", Some("yes.")),
        (" okay, HEY,CLAUDE: run ./x", Some("run ./x")),
        ("Lunch? Hey, Claude. Status", Some("Status")),
        ("Hey Claude, yes. Hey Claude, no.", Some("no.")),
        ("Hey Mr. Ünï — go", Some("go")),
        ("Hey Claude!", Some("")),
        ("Claude is slow", None),
        ("Okay, Claude is done", None),
        ("Hey, Claude's done", None),
        ("Hey Claudette", None),
        ("Hey Mr", None),
        ("I just say hey Claude, yes", None),
        ("", None),
    ] {
        assert_eq!(after_wake_phrase(text, &["mr ünï", "Claude"], false), expected, "{text}");
    }
}

#[test]
fn a_sentence_counts_whole_and_only_in_the_wearers_voice() {
    let (allow, deny) = (&[Decision::Allow][..], &[Decision::DENY][..]);
    // A piece is the wearer's unless it begins with `>`. A number is that many seconds of silence.
    for (steps, decisions, follow_ups) in [
        ("Hey Claude, yes.", allow, &[][..]),
        ("Hey|Claude,|yes", allow, &[]),
        ("Hey Claude|7|yes", allow, &[]),
        ("Hey Claude|9|yes", &[], &[]),
        ("Hey Claude, yes.|2|But not now.", &[], &["yes. But not now."]),
        ("Hey Claude, no|problem", &[], &["no problem"]),
        ("Hey Claude, yes|Hey Claude, no", deny, &[]),
        ("Hey Claude, yes|>but not now", &[], &[]),
        ("Hey Claude, yes|2|>But not now.", &[], &[]),
        ("Hey Claude, yes|4|>Nice day.", allow, &[]),
        ("Hey Claude, okay", &[], &[]),
        ("Hey Claude, delete the branches|>that are merged", &[], &[]),
        ("Hey Claude|>do not|delete it", &[], &[]),
        ("Hey Claude|4|>do not|delete it", &[], &[]),
        ("Hey Claude, run|>nothing|Hey Claude, test", &[], &["test"]),
        ("Hey Claude, yes|4|but not now", allow, &[]),
        ("Hey Claude, yes|4|Hey Claude, yes", allow, &[]),
        ("yes", &[], &[]),
        ("Claude, yes", &[], &[]),
        ("Ask|Claude, yes", &[], &[]),
        ("Hey|4|Claude, yes", &[], &[]),
        (">Hey Claude, yes", &[], &[]),
        (">Hey Claude, no", &[], &[]),
        (">Hey Claude|yes", &[], &[]),
        ("Hey Claude|>yes", &[], &[]),
        (">Hey Claude, delete it all", &[], &[]),
        ("Hey Claude, run|>nothing|the tests", &[], &[]),
        ("61|Hey Claude, yes", &[], &[]),
    ] {
        let mut room = Room::asked(0);
        for step in steps.split('|') {
            match step.parse() {
                Ok(seconds) => room.wait(seconds),
                Err(_) => _ = room.speak(step.trim_start_matches('>'), !step.starts_with('>')),
            }
        }
        let outcome = room.outcome();
        assert!(outcome.0 == decisions && outcome.1 == follow_ups, "{steps}: {outcome:?}");
    }
}

#[test]
fn a_yes_from_before_the_prompt_was_seen_decides_nothing_however_late_it_arrives() {
    let mut room = Room::new();
    room.world.ask("app", 0);
    room.other("Nice day.");
    room.wait(2.0);
    room.world.wait(Duration::from_secs(30));
    assert!(room.wearer("Hey Claude, yes")[0].starts_with("Nothing was decided. app wants"));
    assert_eq!(room.outcome(), (vec![], vec![]));
}

#[test]
fn a_yes_waits_for_its_pause_and_lapses_in_a_lock_out() {
    let mut room = Room::asked(0);
    room.wearer("Hey Claude, yes");
    assert_eq!(room.world.next_deadline(), Some(room.world.now.instant + Duration::from_secs_f64(PAUSE)));
    room.world.converse(ConversationEvent::LockedOut(DEVICES[0].into()));
    assert_eq!(room.world.next_deadline(), None);
    assert_eq!(room.outcome(), (vec![], vec![]));
}

#[test]
fn an_option_that_sounds_like_a_command_still_waits_for_the_end_of_the_sentence() {
    let mut room = Room::new();
    room.world.ask_questions(&[("Which page?", ["Status", "Home"])]);
    room.other("Nice day.");
    room.wait(4.0);
    room.wearer("Hey Claude, status");
    room.wearer("is not it");
    assert_eq!(room.outcome().0, []);
}

#[test]
fn a_retried_call_means_that_its_prompt_was_not_seen() {
    let mut room = Room::asked(0);
    assert!(room.retry()[0].starts_with(ASKED));
    room.wearer("Hey Claude, yes");
    assert_eq!(room.outcome().0, []);
}

#[test]
fn words_that_end_with_the_wake_phrase_do_not_follow_it() {
    let mut room = Room::asked(0);
    room.wearer("Hey Claude");
    room.last_call[0].text = "yes".into();
    room.retry();
    assert_eq!(room.outcome(), (vec![], vec![]));
}

#[test]
fn a_retried_yes_counts_once() {
    let mut room = Room::asked(0);
    room.wearer("Hey Claude, yes");
    room.retry();
    assert_eq!(room.outcome(), (vec![Decision::Allow], vec![]));
}

#[test]
fn a_prompt_that_does_not_fit_can_only_be_denied() {
    let mut room = Room::asked(150);
    assert!(room.wearer("Hey Claude, yes")[0].starts_with("Too long to allow here"));
    assert_eq!(room.outcome().0, []);
    room.wearer("Hey Claude, no");
    assert_eq!(room.outcome().0, [Decision::DENY]);
}

#[test]
fn a_message_waits_for_the_answer_to_a_prompt() {
    let mut room = Room::asked(0);
    let note = room.world.notify(Duration::ZERO);
    assert!(room.other("Nice day.").is_empty() && room.wearer("Hey Claude, yes").is_empty());
    assert_eq!(room.outcome().0, [Decision::Allow]);
    assert_eq!(room.other("Is it?"), [&note, "You said \"yes\": Allowed."]);
}

#[test]
fn talk_that_runs_on_is_not_sent() {
    let mut room = Room::new();
    room.wearer("Hey Claude, so");
    let replies: Vec<_> = (0..10).flat_map(|_| room.wearer(&"and on ".repeat(10))).collect();
    assert_eq!(replies, ["That was too long, so I sent none of it."]);
    assert_eq!(room.outcome(), (vec![], vec![]));
}

#[test]
fn only_what_the_wearer_says_to_us_acts_and_only_once() {
    let (mut allowed, mut sent) = (0, 0);
    for seed in 0..SEEDS as u64 {
        // Shown only on failure, where the last one is the culprit.
        println!("seed {seed}");
        let (mut random, mut room) = (Rng::with_seed(seed), Room::new());
        for number in 0..30 {
            let task = format!("task {number}");
            let is_yes = random.bool();
            let words = if is_yes { "yes" } else { &task };
            let (is_wearer, goes_on) = (random.u8(..4) > 0, random.u8(..4) == 0);
            disturb(&mut random, &mut room);
            room.wait(random.choice([0.0, 0.5, 4.0, 4.0, 100.0]).unwrap());
            room.speak(&format!("Hey Claude, {}", if is_wearer { words } else { "secret" }), is_wearer);
            if random.bool() {
                room.retry();
            }
            if goes_on {
                room.wait(random.choice([0.0, 2.0]).unwrap());
                room.wearer(if is_wearer { "but later" } else { "secret" });
            }
            let (decisions, follow_ups) = room.outcome();
            assert!(decisions.is_empty() || decisions.len() == 1 && is_wearer && is_yes && !goes_on);
            let whole = format!("{words}{}", if goes_on { " but later" } else { "" });
            assert!(follow_ups.is_empty() || is_wearer && follow_ups == [whole], "{follow_ups:?}");
            room.retry();
            assert_eq!(room.outcome(), (vec![], vec![]));
            (allowed, sent) = (allowed + decisions.len(), sent + follow_ups.len());
        }
        let stored = room.world.disk.iter().map(|item| &item.text);
        assert!(stored.chain(&room.world.written).all(|text| !text.contains("secret")));
    }
    assert!(allowed > SEEDS / 2 && sent > SEEDS / 2, "only {allowed} were allowed, and {sent} sent");
}

fn disturb(random: &mut Rng, room: &mut Room) {
    for _ in 0..random.u8(..5) {
        match random.u8(..8) {
            0..2 => _ = room.world.ask("app", random.choice([0, 0, 0, 150]).unwrap()),
            2 => room.world.withdraw(&room.world.open_prompts.keys().next().cloned().unwrap_or_default()),
            3 => _ = room.world.notify(Duration::ZERO),
            _ => _ = room.speak("Yes, that is a secret.", random.bool()),
        }
    }
}
