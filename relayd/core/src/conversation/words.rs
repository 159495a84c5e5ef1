//! What a wearer's words mean. Only a whole utterance counts: "don't allow it" is no allow.

use crate::agent::Agents;
use crate::present::spoken::CLIPPED;
use crate::present::{Choice, Question};

#[rustfmt::skip]
const YES: [&str; 21] = [
    "yes", "yeah", "yep", "yes please", "approve", "approved", "approve it", "allow", "allow it", "go ahead", "do it",
    "yes do it", "run it", "ok", "o k", "okay", "sure", "confirm", "y", "👍", "approve once",
];
#[rustfmt::skip]
const NO: [&str; 16] = [
    "no", "nope", "deny", "denied", "deny it", "block it", "dont", "do not", "dont do it", "no dont", "stop", "cancel",
    "no thanks", "reject", "n", "👎",
];
/// People mutter these, and a recogniser makes them of noise.
const MURMURS: [&str; 7] = ["ok", "o k", "okay", "yeah", "yep", "sure", "y"];
const MORE_THAN_ONCE: [&str; 8] = [
    "always",
    "session",
    "approve always",
    "always approve",
    "approve session",
    "session approve",
    "always allow",
    "allow always",
];
/// Wearers of Hermes glasses are used to addressing them by this name.
const DEVICE_NAME: &str = "hermes";
/// Words that may come before a wake phrase.
const FILLERS: [&str; 6] = ["hey", "ok", "okay", "oh", "so", "um"];
const WANTS_PHOTO: [&str; 6] =
    ["what am i looking at", "what do you see", "take a photo", "take a picture", "look at this", "read this"];
/// From this position on, the phrases above also open requests that need no camera, so they count only alone.
const PHOTO_ONLY_ALONE: usize = 4;
const NUMBERS: [[&str; 3]; 6] = [
    ["1", "one", "first"],
    ["2", "two", "second"],
    ["3", "three", "third"],
    ["4", "four", "fourth"],
    ["5", "five", "fifth"],
    ["6", "six", "sixth"],
];

#[derive(Debug, PartialEq, Eq)]
pub enum Intent {
    Yes,
    No,
    /// Speech never grants more than once.
    MoreThanOnce,
    Repeat,
    Skip,
    Status,
    Sessions,
    SwitchTo(String),
    /// For the session.
    Message {
        wants_photo: bool,
    },
}

/// Lower case, without punctuation. Digits, symbols and other scripts stay.
pub fn normalise(text: &str) -> String {
    let bare = text
        .to_lowercase()
        .replace(['\'', '’'], "")
        .replace(|c: char| c.is_ascii_punctuation() || "…—–“”。！".contains(c), " ");
    bare.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// As [`normalise`], and without a leading "hey NAME" or "NAME".
pub fn unaddressed(text: &str, agents: Agents) -> String {
    let words = normalise(text);
    let from_name = words.strip_prefix("hey ").unwrap_or(&words);
    let after = |name| from_name.strip_prefix(&normalise(name))?.strip_prefix(' ');
    agents.short_names().chain([DEVICE_NAME]).find_map(after).unwrap_or(&words).to_owned()
}

pub fn intent(text: &str, agents: Agents) -> Intent {
    match &*unaddressed(text, agents) {
        words if YES.contains(&words) => Intent::Yes,
        words if NO.contains(&words) => Intent::No,
        words if MORE_THAN_ONCE.contains(&words) => Intent::MoreThanOnce,
        "repeat" | "repeat that" | "say that again" => Intent::Repeat,
        "skip" | "later" => Intent::Skip,
        "status" | "whats the status" => Intent::Status,
        "sessions" | "list sessions" => Intent::Sessions,
        words => match words.strip_prefix("switch to ") {
            Some(name) => Intent::SwitchTo(name.to_owned()),
            None => {
                let (openings, wholes) = WANTS_PHOTO.split_at(PHOTO_ONLY_ALONE);
                Intent::Message {
                    wants_photo: openings.iter().any(|it| words.starts_with(it)) || wholes.contains(&words),
                }
            }
        },
    }
}

pub fn is_stop(text: &str, agents: Agents) -> bool {
    matches!(&*unaddressed(text, agents), "stop" | "stop it" | "stop now" | "stop working")
}

/// Whether it is a yes that a recogniser may report when nobody meant one. "Yes?" is a question, and a clipped
/// "do it" is the end of "don't do it".
pub fn may_be_misheard(text: &str, agents: Agents) -> bool {
    let words = unaddressed(text, agents);
    let may_end_refusal = text.starts_with(CLIPPED) && !words.starts_with("yes");
    intent(text, agents) == Intent::Yes && (MURMURS.contains(&&*words) || text.contains(['?', '？']) || may_end_refusal)
}

/// "2", "two" or "the second one".
pub fn number(words: &str) -> Option<usize> {
    let words = words.strip_prefix("the ").unwrap_or(words);
    let words = words.strip_suffix(" one").unwrap_or(words);
    words.parse().ok().or_else(|| NUMBERS.iter().zip(1..).find(|(names, _)| names.contains(&words)).map(|(_, it)| it))
}

/// The one option that `text` names. A bare number is a label if any label is a number.
fn option<'a>(text: &str, options: &'a [Choice], agents: Agents) -> Option<&'a Choice> {
    let bare = |text: &str| unaddressed(text, agents).trim_end_matches(" recommended").to_owned();
    let words = Some(bare(text)).filter(|words| !words.is_empty())?;
    let is_numeric = options.iter().any(|option| bare(&option.label).parse::<usize>().is_ok());
    let count = NUMBERS.iter().find(|[_, count, _]| *count == words).map_or(&*words, |[digit, ..]| *digit);
    match options.iter().filter(|option| [&*words, count].contains(&&*bare(&option.label))).collect::<Vec<_>>()[..] {
        [option] => Some(option),
        [] if is_numeric && count.parse::<usize>().is_ok() => None,
        [] => {
            let place = ["option ", "number "].iter().find_map(|word| words.strip_prefix(word)).unwrap_or(&words);
            options.get(number(place)?.checked_sub(1)?)
        }
        _ => None,
    }
}

/// The options that `text` names by label or number, or the free text after "answer".
pub fn choices(text: &str, question: &Question, agents: Agents) -> Option<Vec<String>> {
    let pick = |words: &str| option(words, &question.options, agents);
    // Labels such as "C" and "C++" sound the same once their punctuation has gone.
    let exactly = question.options.iter().find(|option| option.label.eq_ignore_ascii_case(text.trim()));
    let several =
        || text.split(',').flat_map(|part| part.split(" and ")).filter(|it| !it.trim().is_empty()).map(pick).collect();
    let named = exactly
        .or_else(|| pick(text))
        .map(|option| vec![option])
        .or_else(several)
        .filter(|it| it.len() == 1 || question.multiple && !it.is_empty());
    let free = text
        .trim()
        .split_once(' ')
        .filter(|(first, _)| normalise(first) == "answer")
        .map(|(_, rest)| vec![rest.to_owned()]);
    let labels = |named: Vec<&Choice>| {
        let all = question.options.iter().map(|option| option.label.clone());
        all.filter(|label| named.iter().any(|option| option.label == *label)).collect()
    };
    named.map(labels).or(free)
}

/// A word as it is compared: "Name," is "name", and "Name's" is not.
fn bare(word: &str) -> String {
    word.trim_matches(|c: char| !c.is_alphanumeric()).to_lowercase()
}

/// What follows the last "Hey NAME" that opens a sentence. `is_greeted`: the "hey" came just before `text`.
///
/// The name alone wakes nothing, as people also talk about their agent.
pub fn after_wake_phrase<'a>(text: &'a str, names: &[&str], is_greeted: bool) -> Option<&'a str> {
    let words: Vec<_> = text.split_inclusive(|c: char| c.is_whitespace() || c == ',').collect();
    let after_name = |from: usize, name: &str| {
        let mut rest = words.iter().zip(1..).skip(from).filter(|(word, _)| !bare(word).is_empty());
        name.split_whitespace().try_fold(0, |_, part| rest.next().filter(|it| bare(it.0) == bare(part)).map(|it| it.1))
    };
    let (mut woken, mut is_opening, mut is_greeted) = (None, true, is_greeted);
    for (index, word) in words.iter().enumerate().filter(|(_, word)| !bare(word).is_empty()) {
        if is_greeted {
            woken = names.iter().find_map(|name| after_name(index, name)).or(woken);
        }
        is_greeted = is_opening && bare(word) == "hey";
        is_opening = is_opening && FILLERS.contains(&&*bare(word)) || word.trim_end().ends_with(['.', '?', '!']);
    }
    let length: usize = words[..woken?].iter().map(|word| word.len()).sum();
    Some(text[length..].trim_start_matches(|c: char| c.is_whitespace() || ",.:;!?-–—…".contains(c)))
}

/// Whether its last sentence is a lone "hey", whose name may come with the next piece.
pub fn ends_in_greeting(text: &str) -> bool {
    after_wake_phrase(&format!("{text} name"), &["name"], false) == Some("")
}
