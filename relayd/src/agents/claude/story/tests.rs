//! Random sessions, reported by hooks that race or go missing and by a transcript that lags.

use std::time::{Duration, Instant};

use fastrand::Rng;

use super::narrator::Narrator;
use crate::agents::claude::piece::{Delta, Piece};
use clv_core::relay::{CallOutcome, Entry};

/// Repeats and prefixes, as they make two reports hard to pair.
const LINES: [&str; 5] = ["Done.\n", "Done.\n", "Héllo 界\n", "\nNext:\n", "Done.\nReally.\n"];

#[derive(Default)]
struct Session {
    truth: Vec<String>,
    /// When, whether from the transcript, and what.
    reports: Vec<(u64, bool, Piece)>,
    clock: u64,
    written: u64,
}

#[derive(Clone, Copy)]
struct Faults {
    /// The chance in 100 that a delta is lost.
    lost_deltas: u8,
    has_transcript: bool,
}

impl Session {
    fn hook(&mut self, delay: u64, piece: Piece) {
        self.reports.push((self.clock + delay, false, piece));
    }

    fn write(&mut self, random: &mut Rng, piece: Piece) {
        self.written = self.written.max(self.clock + random.u64(..120));
        self.reports.push((self.written, true, piece));
    }

    fn both(&mut self, random: &mut Rng, truth: String, piece: impl Fn() -> Piece) {
        self.truth.push(truth);
        self.hook(0, piece());
        self.write(random, piece());
        self.clock += random.u64(1..30);
    }

    fn say(&mut self, random: &mut Rng, faults: Faults) -> String {
        let (id, count, mut whole) = (format!("m{}", self.truth.len()), random.u64(1..4), String::new());
        for index in 0..count {
            let text = random.choice(LINES).unwrap().to_owned();
            whole += &text;
            self.clock += random.u64(1..100);
            if random.u8(..100) >= faults.lost_deltas {
                // With no transcript, nothing can put a late delta back before its call.
                let delay = if faults.has_transcript { random.u64(..40) } else { 0 };
                self.hook(
                    delay,
                    Piece::Delta(Delta {
                        message: id.clone(),
                        indexes: index..index + 1,
                        text,
                        is_last: index + 1 == count,
                    }),
                );
            }
        }
        self.write(random, Piece::Block { message: Some(id), text: whole.clone() });
        self.truth.push(format!("text {whole}"));
        whole
    }

    fn turn(&mut self, random: &mut Rng, faults: Faults) {
        self.both(random, "user continue".into(), || Piece::User { text: "continue".into(), parent: None });
        for _ in 0..random.u8(..3) {
            if random.bool() {
                self.say(random, faults);
            }
            let id: std::rc::Rc<str> = format!("c{}", self.truth.len()).into();
            let call = || Piece::Call { id: id.clone(), tool: "Bash".into(), summary: String::new(), agent: None };
            self.both(random, format!("call {id}"), call);
            self.both(random, format!("end {id}"), || Piece::CallEnd {
                id: id.clone(),
                outcome: CallOutcome::Done,
                reason: None,
                is_guess: false,
            });
            self.clock += 40;
        }
        let last = self.say(random, faults);
        self.truth.push("turn".into());
        self.hook(0, Piece::TurnEnd { interrupted: false, last_text: Some(last) });
        self.write(random, Piece::TurnEnd { interrupted: false, last_text: None });
        self.clock += random.choice([45, 200, 5000]).unwrap();
    }
}

fn as_lines(entries: Vec<Entry>) -> Vec<String> {
    let (mut lines, mut open) = (Vec::<String>::new(), None);
    for entry in entries {
        let continues = matches!(entry, Entry::Text { message, .. } if open == Some(message));
        open = if let Entry::Text { message, .. } = entry { Some(message) } else { None };
        match entry {
            Entry::Text { text, .. } if continues => *lines.last_mut().unwrap() += &text,
            Entry::Text { text, .. } => lines.push(format!("text {text}")),
            Entry::User { text, .. } => lines.push(format!("user {text}")),
            Entry::Call { id, .. } => lines.push(format!("call {id}")),
            Entry::CallEnd { id, .. } => lines.push(format!("end {id}")),
            Entry::TurnEnd { .. } => lines.push("turn".into()),
            other => panic!("{other:?}"),
        }
    }
    lines
}

fn check(faults: Faults, has_pauses: bool) {
    for seed in 0..800 {
        let (mut random, mut session) = (Rng::with_seed(seed), Session::default());
        (0..3).for_each(|_| session.turn(&mut random, faults));
        session.reports.retain(|(_, is_written, _)| faults.has_transcript || !is_written);
        session.reports.sort_by_key(|(at, ..)| *at);

        let (start, mut narrator) = (Instant::now(), Narrator::default());
        let (mut is_paused, mut unread, count) = (false, Vec::new(), session.reports.len());
        for (number, (at, is_written, piece)) in session.reports.into_iter().enumerate() {
            let (now, was_paused) = (start + Duration::from_millis(at), is_paused);
            if !is_paused {
                narrator.release(faults.has_transcript, now);
            }
            is_paused = has_pauses && number + 1 < count && is_paused != (random.u8(..10) == 0);
            if is_written {
                unread.push(piece)
            } else {
                narrator.hear(piece, now)
            }
            if !is_paused {
                unread.drain(..).for_each(|piece| drop(narrator.read(piece, !was_paused, now)));
                narrator.release(faults.has_transcript, now);
            }
        }
        narrator.release(faults.has_transcript, start + Duration::from_millis(session.clock + 1000));
        assert_eq!(as_lines(narrator.told), session.truth, "seed {seed}");
    }
}

#[test]
fn both_sources_tell_each_piece_once_and_in_order() {
    check(Faults { lost_deltas: 0, has_transcript: true }, false);
}

#[test]
fn the_transcript_makes_up_for_lost_deltas() {
    check(Faults { lost_deltas: 30, has_transcript: true }, false);
    check(Faults { lost_deltas: 100, has_transcript: true }, false);
}

#[test]
fn hooks_alone_are_enough() {
    check(Faults { lost_deltas: 0, has_transcript: false }, false);
}

#[test]
fn nothing_is_lost_or_repeated_while_no_device_listens() {
    check(Faults { lost_deltas: 10, has_transcript: true }, true);
}

#[test]
fn skipped_text_that_its_call_overtook_stays_skipped() {
    let (now, mut narrator) = (Instant::now(), Narrator::default());
    let call = |id: &str| Piece::Call { id: id.into(), tool: "Bash".into(), summary: String::new(), agent: None };
    let skipped = Piece::Delta(Delta { message: "m1".into(), indexes: 0..1, text: "Old".into(), is_last: true });
    for piece in [call("a"), skipped, call("b")] {
        narrator.hear(piece, now);
    }
    narrator.skip_ahead(now);
    for piece in [call("a"), Piece::Block { message: Some("m2".into()), text: "New".into() }, call("b")] {
        narrator.read(piece, false, now);
    }
    narrator.release(true, now);
    assert_eq!(as_lines(narrator.told), ["call a", "text New", "call b"]);
}
