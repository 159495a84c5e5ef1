//! Changes a script by its lines, and a line by the structure of its JSON, so that most mutants get past the parser.

use fastrand::Rng;
use serde_json::{Value, json};

use super::Target;

#[rustfmt::skip]
const WORDS: [&str; 44] = [
    "", " ", "\n", "\r", "\r\n", "\t", "\0", "\u{1b}[2K", "\u{7f}", "\u{85}", "\u{202e}", "\u{2066}", "\u{200b}", "\u{2028}",
    "\u{feff}", "é", "İ", "ß", "😀", "漢", "e\u{301}\u{301}\u{301}\u{301}\u{301}", "\"", "\\", "/", "..", "~", "```", "**", "[a](b)",
    "&#x202e;", "&#27;", "<<!!WIDGET", "%E2%80%AE", "\\u202e", "\\ud800", "TOKEN", "OTHER", "PROMPT", "CARD", "HOME", "yes", "no",
    "hey Claude ", "switch to ",
];

pub struct Mutator {
    /// Of all the seeds.
    lines: Vec<Vec<u8>>,
    /// Of every object in them.
    members: Vec<(String, Value)>,
}

impl Mutator {
    pub fn new(target: &Target) -> Self {
        let mut lines: Vec<Vec<u8>> = target.seeds().iter().flat_map(|seed| seed.lines()).map(Vec::from).collect();
        lines.sort();
        lines.dedup();
        let mut members = Vec::new();
        lines.iter().filter_map(|line| split(line)).for_each(|(_, value)| collect(&value, &mut members));
        Self { lines, members }
    }

    /// `scramble` is the fuzzer's own mutation, which knows what the code has compared its input with.
    pub fn mutate(&self, input: &[u8], seed: u64, scramble: impl Fn(&mut Vec<u8>)) -> Vec<u8> {
        let rng = &mut Rng::with_seed(seed);
        let mut lines: Vec<_> = input.split(|&byte| byte == b'\n').map(Vec::from).collect();
        let (at, other) = (rng.usize(..lines.len()), rng.usize(..lines.len()));
        match (rng.u8(..16), split(&lines[at])) {
            (0, _) => drop(lines.remove(at)),
            (1, _) => lines.swap(at, other),
            (2, _) => lines.insert(other, lines[at].clone()),
            (3 | 4, _) => lines.insert(at + 1, rng.choice(&self.lines).unwrap().clone()),
            (7, Some((start, mut value))) => {
                taint(&mut value, rng.choice(WORDS).unwrap());
                lines[at].splice(start.., value.to_string().into_bytes());
            }
            (8.., Some((start, mut value))) => {
                self.change(&mut value, rng, &scramble);
                lines[at].splice(start.., value.to_string().into_bytes());
            }
            (roll, _) if roll % 2 == 0 => scramble(&mut lines[at]),
            _ => {
                let place = rng.usize(..=lines[at].len());
                lines[at].splice(place..place, rng.choice(WORDS).unwrap().bytes());
            }
        }
        lines.join(&b'\n')
    }

    fn change(&self, value: &mut Value, rng: &mut Rng, scramble: &impl Fn(&mut Vec<u8>)) {
        let any_member = |rng: &mut Rng| rng.choice(&self.members).cloned().unwrap_or_default();
        match (value, rng.u8(..12)) {
            (Value::Object(fields), 0) => fields.extend([any_member(rng)]),
            (Value::Object(fields), roll) if !fields.is_empty() => {
                let name = fields.keys().nth(rng.usize(..fields.len())).unwrap().clone();
                let namesakes: Vec<_> = self.members.iter().filter(|(other, _)| *other == name).collect();
                match (roll, rng.choice(namesakes)) {
                    (1, _) => drop(fields.shift_remove(&name)),
                    (2 | 3, Some((_, value))) => fields[&name] = value.clone(),
                    _ => self.change(&mut fields[&name], rng, scramble),
                }
            }
            (Value::Array(items), roll @ 1..) if !items.is_empty() => match (roll, rng.usize(..items.len())) {
                (1, at) => drop(items.remove(at)),
                (2 | 3, at) => items.push(items[at].clone()),
                (_, at) => self.change(&mut items[at], rng, scramble),
            },
            (Value::String(text), roll @ 1..) => {
                let (word, place) = (rng.choice(WORDS).unwrap(), text.floor_char_boundary(rng.usize(..=text.len())));
                match roll {
                    1 => *text = word.into(),
                    2 => text.insert_str(place, &word.repeat(1 << rng.u8(..10))),
                    3 | 4 => {
                        let mut bytes = std::mem::take(text).into_bytes();
                        scramble(&mut bytes);
                        *text = String::from_utf8_lossy(&bytes).into();
                    }
                    _ => text.insert_str(place, word),
                }
            }
            (value, 0) => *value = any_member(rng).1,
            (value, _) => {
                let odd =
                    json!([null, true, false, 0, 1, 2, -1, 0.5, 100, 1e19, 1e308, u32::MAX, u64::MAX, "", [], {}]);
                *value = rng.choice(odd.as_array().unwrap()).unwrap().clone();
            }
        }
    }
}

/// Adds `word` to all the text at once, but not to the names that decide where it goes.
fn taint(value: &mut Value, word: &str) {
    let steers = |name: &str| {
        matches!(name, "type" | "kind" | "id" | "token" | "session" | "behavior" | "destination" | "hook_event_name")
            || name.ends_with("_id")
    };
    match value {
        Value::String(text) => *text += word,
        Value::Array(items) => items.iter_mut().for_each(|item| taint(item, word)),
        Value::Object(fields) => fields.iter_mut().filter(|it| !steers(it.0)).for_each(|it| taint(it.1, word)),
        _ => {}
    }
}

/// The JSON with which a line ends, and where it starts.
fn split(line: &[u8]) -> Option<(usize, Value)> {
    let start = line.iter().position(|byte| b"{[".contains(byte))?;
    Some((start, serde_json::from_slice(&line[start..]).ok()?))
}

fn collect(value: &Value, members: &mut Vec<(String, Value)>) {
    value.as_array().into_iter().flatten().for_each(|item| collect(item, members));
    for (name, value) in value.as_object().into_iter().flatten() {
        members.push((name.clone(), value.clone()));
        collect(value, members);
    }
}
