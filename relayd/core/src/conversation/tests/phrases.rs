use crate::conversation::words::{Intent, choices, intent};
use crate::relay::tests::samples::{AGENTS, question};

#[test]
fn only_a_whole_utterance_is_a_verdict_or_a_command() {
    let message = |wants_photo| Intent::Message { wants_photo };
    let table: [(Intent, &[&str]); 7] = [
        (
            Intent::Yes,
            &["Yes.", " YEP ", "Yes, do it!", "Hey, Claude, go ahead", "hermes: ok", "O.K.", "/approve", "👍"],
        ),
        (Intent::No, &["No", "Don’t!", "no, don't", "do not", "cancel", "n", "👎"]),
        (Intent::MoreThanOnce, &["always", "Approve session", "always allow"]),
        (Intent::Status, &["Status?", "What's the status"]),
        (Intent::SwitchTo("my app".into()), &["Switch to my-app."]),
        (message(true), &["What am I looking at?", "take a photo of it", "Read this."]),
        (
            message(false),
            &[
                "don't allow it",
                "yesterday",
                "yes 不要",
                "yes 2",
                "yes no",
                "not ok",
                "Allow or deny?",
                "",
                "read this file",
            ],
        ),
    ];
    for (expected, utterances) in table {
        for words in utterances {
            assert_eq!(intent(words, AGENTS), expected, "{words}");
        }
    }
}

#[test]
fn an_option_is_picked_by_name_or_number_and_never_by_a_guess() {
    let (drinks, languages, counts) =
        (["Tea (Recommended)", "Gin and tonic", "No"], ["C", "C++", "Go"], ["2", "4", "8"]);
    for (labels, multiple, words, expected) in [
        (drinks, false, "tea.", "Tea (Recommended)"),
        (drinks, true, "gin and tonic", "Gin and tonic"),
        (drinks, false, "no", "No"),
        (drinks, false, "Option 2", "Gin and tonic"),
        (drinks, false, "the first one", "Tea (Recommended)"),
        (drinks, true, "three, and one, one", "Tea (Recommended)|No"),
        (drinks, false, "Answer: just water", "just water"),
        (drinks, false, "one and two", ""),
        (drinks, true, "tea and cake", ""),
        (drinks, false, "not tea", ""),
        (drinks, false, "4", ""),
        (drinks, false, "0", ""),
        (drinks, true, ",", ""),
        (languages, false, "c++", "C++"),
        (languages, false, "C++.", ""),
        (counts, false, "two", "2"),
        (counts, false, "three", ""),
        (counts, false, "option two", "4"),
    ] {
        let question = question("", multiple, &labels);
        assert_eq!(choices(words, &question, AGENTS).unwrap_or_default().join("|"), expected, "{words}");
    }
}
