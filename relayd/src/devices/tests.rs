//! For every device: an allow implies that all of the prompt fitted what that device really shows or says.
//!
//! The capabilities are the adapters' own. What becomes of a text is written here, from each device's source.

use std::fs;
use std::path::Path;

use fastrand::Rng;
use serde_json::json;

use super::{clairvoyant, hermes, omi, pebble, xiaozhi};
use clv_core::conversation::Abilities;
use clv_core::present::samples::{plan, question, request};
use clv_core::present::{Action, Argument, Ask, Capabilities, FilePath, Presentation, ToolCall, present};

const SEEDS: u64 = if option_env!("FEW_SEEDS").is_some() { 200 } else { 1500 };
const SYMBOLS: [(&str, &str); 5] =
    [("..", "dot dot"), (";", "semicolon"), ("|", "pipe"), ("*", "star"), ("~", "tilde")];
const FILLERS: [&str; 7] = ["\n", "\t", "   ", "界界", "\u{202e}", "<<!!WIDGET:", "!!>>"];

/// What reaches the wearer's eyes, and what their microphone. Either may be all that they get.
type Perception = fn(&Presentation) -> (Option<String>, Option<String>);

fn devices() -> Vec<(&'static str, Capabilities, Perception)> {
    let presented_as = |abilities: Abilities| abilities.capabilities(abilities.has_buttons).unwrap();
    let declared = |capabilities| presented_as(hermes::abilities(&capabilities, true, None));
    vec![
        ("Rokid", Capabilities::Paged(clairvoyant::v1::PAGED_DEVICE.screen), |it| (Some(rokid_pages(it)), None)),
        ("Ray-Ban", presented_as(hermes::socket::VERSION_0), |it| (Some(cut(it, 300)), Some(aloud(&it.pages[0])))),
        ("Siri", declared(json!({})), |it| (None, Some(aloud(&it.pages[0])))),
        ("a speaker with buttons", declared(json!({"buttons": true, "speaker": true})), |it| {
            (None, Some(aloud(&it.pages[0])))
        }),
        ("a Hermes screen", declared(json!({"display_chars": 400})), |it| (Some(cut(it, 400)), None)),
        ("Hermes on the G2", declared(json!({"display_chars": 400, "buttons": true, "mic": true})), |it| {
            (Some(cut(it, 160)), None)
        }),
        ("Omi", presented_as(omi::ABILITIES), |it| (Some(cut(it, 170)), None)),
        ("Pebble", presented_as(pebble::ABILITIES), |it| (Some(pebble_frame(it)), None)),
        ("xiaozhi", presented_as(xiaozhi::socket::ABILITIES), |it| (None, Some(aloud(it.speech.as_ref().unwrap())))),
        ("a notification", Capabilities::Notification, |it| (Some(cut(it, 72)), None)),
    ]
}

fn cut(presented: &Presentation, characters: usize) -> String {
    presented.pages[0].chars().take(characters).collect()
}

/// A voice skips symbols.
fn aloud(text: &str) -> String {
    text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
}

/// The app wraps a line that is too long, and cuts the card after three.
fn rokid_pages(presented: &Presentation) -> String {
    let visible = |page: &String| {
        assert!(page.lines().all(|line| line.chars().map(|c| if c == '界' { 2 } else { 1 }).sum::<usize>() <= 32));
        page.lines().take(3).collect::<Vec<_>>().join("\n").split_once(": ").unwrap().1.to_owned()
    };
    presented.pages.iter().chain(&presented.options).map(visible).collect::<Vec<_>>().join("\n").replace("¬\n", "")
}

/// Any frame after the first may be lost, and the phone takes widgets out.
fn pebble_frame(presented: &Presentation) -> String {
    let frame = pebble::frames(&presented.pages[0]).swap_remove(0);
    assert!(!frame.contains(['界', '↵']), "the watch has no such glyph");
    frame.split("<<!!WIDGET:").next().unwrap().to_owned()
}

/// Makes text out of words that occur nowhere else, and symbols.
struct Writer {
    random: Rng,
    words: Vec<String>,
    symbols: Vec<(&'static str, &'static str)>,
}

impl Writer {
    fn text(&mut self, is_code: bool) -> String {
        let mut text = String::new();
        for _ in 0..self.random.choice([1, 1, 2, 4, 10, 30, 70]).unwrap() {
            self.words.push(format!("w{}x", self.words.len()));
            text += &format!("{} ", self.words[self.words.len() - 1]);
            match self.random.u8(..12) {
                0 | 1 if is_code => {
                    self.symbols.push(self.random.choice(SYMBOLS).unwrap());
                    text += &format!("{} ", self.symbols[self.symbols.len() - 1].0);
                }
                2 => text += &format!("{} ", self.random.choice(FILLERS).unwrap()),
                _ => {}
            }
        }
        text.trim().into()
    }

    fn ask(&mut self) -> Ask {
        let file = FilePath { given: "/app/build.rs".into(), in_project: Some("build.rs".into()) };
        let (tool, action) = match self.random.u8(..7) {
            0 => return plan(&self.text(false)),
            1 => return Ask::Questions(vec![question(&self.text(false), &[&self.text(false), "No"])]),
            2 => ("Write", Action::Write { file, content: self.text(true), replaces: Some(false) }),
            3 => ("Edit", Action::Edit { file, old: self.text(true), new: self.text(true), everywhere: false }),
            _ => ("Bash", Action::Run { command: self.text(true), unsandboxed: false, background: false }),
        };
        let argument = (self.random.u8(..4) == 0).then(|| Argument { name: "with".into(), value: self.text(true) });
        let call =
            ToolCall { tool: tool.into(), action, arguments: Vec::from_iter(argument), reason: None, warning: None };
        Ask::Permission { call, always: Vec::new() }
    }
}

#[test]
fn what_can_be_allowed_has_fitted_what_the_device_really_shows_or_says() {
    for (device, capabilities, perceive) in devices() {
        let mut allowed = 0;
        for seed in 0..SEEDS {
            let mut writer = Writer { random: Rng::with_seed(seed), words: Vec::new(), symbols: Vec::new() };
            let presented = present(request(&writer.ask()), capabilities);
            if !presented.may_allow {
                continue;
            }
            allowed += 1;
            let (seen, heard) = perceive(&presented);
            for (perceived, is_heard) in [(seen, false), (heard, true)] {
                let Some(perceived) = perceived else { continue };
                let has_all = |symbol @ &(written, said): &(&str, &str)| {
                    let count = writer.symbols.iter().filter(|it| *it == symbol).count();
                    perceived.matches(if is_heard { said } else { written }).count() >= count
                };
                let is_whole =
                    writer.words.iter().all(|it| perceived.contains(it)) && writer.symbols.iter().all(has_all);
                assert!(is_whole, "{device}, seed {seed}: {perceived:?} of {presented:?}");
            }
        }
        assert!((SEEDS / 10..SEEDS * 19 / 20).contains(&allowed), "{device} could allow {allowed}");
    }
}

#[test]
fn neither_the_core_nor_an_adapter_names_an_agent() {
    let mut paths = Vec::from(["core/src", "src/devices"].map(|it| Path::new(env!("CARGO_MANIFEST_DIR")).join(it)));
    while let Some(path) = paths.pop() {
        if path.file_stem().is_some_and(|name| name == "tests") {
            continue;
        }
        if path.is_dir() {
            paths.extend(fs::read_dir(&path).unwrap().map(|entry| entry.unwrap().path()));
            continue;
        }
        let source = fs::read_to_string(&path).unwrap().to_lowercase();
        for name in crate::agents::names().short_names() {
            assert!(!source.contains(&name.to_lowercase()), "{} names {name}", path.display());
        }
    }
}
