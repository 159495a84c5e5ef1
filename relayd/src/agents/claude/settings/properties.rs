//! What holds for the text edit on any settings file, checked on seeded, generated ones.

use fastrand::Rng;
use serde_json::{Value, json};

use super::edit::{self, Hidden};

const SEEDS: u64 = 400;
const EVENTS: [&str; 4] = ["PermissionRequest", "PreToolUse", "Stop", "Interrupt"];
const OUR_COMMAND: &str = "/opt/clv-hook";

struct Generator {
    rng: Rng,
    /// Whitespace is drawn from these: one for a tidy file, several for a ragged one.
    gaps: &'static [&'static str],
}

impl Generator {
    fn new(seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let styles: [&[&str]; 5] = [&[""], &[" "], &["\n  "], &["\r\n\t"], &["", " ", "\n", "\r\n    ", "\t\n\n "]];
        Self { gaps: rng.choice(styles).unwrap(), rng }
    }

    fn gap(&mut self) -> &'static str {
        self.rng.choice(self.gaps).unwrap()
    }

    fn list(&mut self, [open, close]: [char; 2], item: impl Fn(&mut Self) -> String) -> String {
        let items: Vec<_> = (0..self.rng.usize(..4)).map(|_| [self.gap(), &item(self), self.gap()].concat()).collect();
        format!("{open}{}{}{close}", items.join(","), self.gap())
    }

    /// The keys are few, so they often repeat.
    fn file(&mut self) -> String {
        let root = self.list(['{', '}'], |this| match this.rng.u8(..5) {
            0 => r#""env": {"hooks": "é😀 \u00e9 \"}],", "n": 1.50e+3}"#.into(),
            1 => r#""permissions":{"allow":[ ]}"#.into(),
            2 => format!(r#""hook\u0073":{}"#, this.events()),
            _ => format!(r#""hooks"{}:{}{}"#, this.gap(), this.gap(), this.events()),
        });
        let root = if self.rng.u8(..20) == 0 { "" } else { &root };
        [self.gap(), root, self.gap()].concat()
    }

    fn events(&mut self) -> String {
        self.list(['{', '}'], |this| {
            let event = this.rng.choice(EVENTS).unwrap();
            let entry = |_: &mut Self| r#"{"type": "command", "command": "echo clv-hook"}"#.to_owned();
            let group = |this: &mut Self| format!(r#"{{"matcher":"*","hooks":{}}}"#, this.list(['[', ']'], entry));
            format!(r#""{event}":{}"#, this.list(['[', ']'], group))
        })
    }

    fn wanted(&mut self) -> Vec<(&'static str, Value)> {
        let entry = json!({"type": "command", "command": OUR_COMMAND, "args": [], "timeout": self.rng.u8(1..3)});
        let chosen = EVENTS.into_iter().filter(|&event| event == EVENTS[0] || self.rng.bool());
        chosen.map(|event| (event, entry.clone())).collect()
    }
}

/// As Claude Code reads it: the last of a repeated key wins.
fn meaning(text: &str) -> Value {
    if text.trim().is_empty() { json!({}) } else { serde_json::from_str(text).unwrap() }
}

#[test]
fn adding_means_just_that_and_removing_restores_every_byte() {
    for seed in 0..SEEDS {
        let mut generator = Generator::new(seed);
        let original = generator.file();
        let (mut text, mut hidden) = (original.clone(), Hidden::default());
        for _upgrade in 0..3 {
            let wanted = generator.wanted();
            text = edit::add(&text, &wanted, &mut hidden).unwrap().text;

            let mut expected = meaning(&original);
            for (event, entry) in &wanted {
                let mut groups = expected["hooks"][event].as_array().cloned().unwrap_or_default();
                groups.push(json!({"hooks": [entry]}));
                expected["hooks"][event] = groups.into();
            }
            assert_eq!(meaning(&text), expected, "seed {seed}");
            assert_eq!(edit::inspect(&text).unwrap().hooks.len(), wanted.len(), "seed {seed}");
            assert_eq!(edit::add(&text, &wanted, &mut hidden).unwrap().text, text, "seed {seed}");
            assert_eq!(edit::remove(&text, &hidden).unwrap(), original, "seed {seed}");
        }
    }
}

#[test]
fn a_reformatted_and_edited_file_loses_only_our_entries() {
    for seed in 0..SEEDS {
        let mut generator = Generator::new(seed);
        let original = generator.file();
        let mut hidden = Hidden::default();
        let mut edited = meaning(&edit::add(&original, &generator.wanted(), &mut hidden).unwrap().text);
        let mut expected = meaning(&original);
        for settings in [&mut edited, &mut expected] {
            settings["model"] = "opus".into();
            settings["hooks"]["PreCompact"] = json!([{"hooks": [{"type": "command", "command": "true"}]}]);
        }
        assert_eq!(meaning(&edit::remove(&format!("{edited:#}"), &hidden).unwrap()), expected, "seed {seed}");
    }
}

#[test]
fn on_a_machine_that_remembers_nothing_no_other_hook_comes_or_goes() {
    let their_hooks = |text: &str| meaning(text).to_string().matches("echo clv-hook").count();
    for seed in 0..SEEDS {
        let mut generator = Generator::new(seed);
        let original = generator.file();
        let added = edit::add(&original, &generator.wanted(), &mut Hidden::default()).unwrap().text;
        let removed = edit::remove(&added, &Hidden::default()).unwrap();
        assert!(!removed.contains(OUR_COMMAND), "seed {seed}");
        assert_eq!(their_hooks(&removed), their_hooks(&original), "seed {seed}");
    }
}
