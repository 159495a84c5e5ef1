//! What the answer of a device that shows prompts whole decides.

use super::samples::{AGENTS, prompt, question, run, strings};
use crate::present::{Ask, Grant, Lasting};
use crate::relay::{Answer, Decision, Prompt, answer};

fn decision(prompt: &Prompt, answer: Answer) -> Result<Option<Decision>, String> {
    answer::decision(prompt, AGENTS.0[0], answer)
}

fn allow(mode: Option<&str>) -> Answer {
    Answer::Allow { answers: Vec::new(), mode: mode.map(Into::into), values: Vec::new() }
}

#[test]
fn always_counts_only_where_it_is_offered() {
    let rule = Grant::Rule("ls".into(), Lasting::Project);
    assert_eq!(decision(&prompt(run("ls", vec![rule])), Answer::Always), Ok(Some(Decision::Always)));
    assert!(decision(&prompt(run("ls", Vec::new())), Answer::Always).is_err());
}

#[test]
fn what_is_too_large_to_show_can_only_be_denied() {
    let sized = |size| Prompt { size, ..prompt(run("ls", Vec::new())) };
    assert_eq!(decision(&sized(8 << 20), allow(None)), Ok(Some(Decision::Allow)));
    let too_large = sized((8 << 20) + 1);
    assert!(decision(&too_large, allow(None)).is_err());
    assert_eq!(decision(&too_large, Answer::Deny { message: None, stop: false }), Ok(Some(Decision::DENY)));
}

#[test]
fn a_deny_keeps_its_reason_unless_that_is_blank() {
    for (given, kept) in [("Not now", Some("Not now".into())), (" \n", None)] {
        let decided =
            decision(&prompt(run("ls", Vec::new())), Answer::Deny { message: Some(given.into()), stop: true });
        assert_eq!(decided, Ok(Some(Decision::Deny { message: kept, stop: true })));
    }
}

#[test]
fn a_plan_is_approved_in_the_mode_that_was_named() {
    let plan = prompt(Ask::Plan { text: "Do it".into(), modes: vec!["default", "acceptEdits"] });
    for mode in [None, Some("default"), Some("acceptEdits")] {
        assert_eq!(decision(&plan, allow(mode)), Ok(Some(Decision::Approve { mode })));
    }
    assert!(["auto", "bypassPermissions"].iter().all(|mode| decision(&plan, allow(Some(mode))).is_err()));
}

#[test]
fn answers_go_to_the_questions_and_options_that_they_name() {
    let asked = prompt(Ask::Questions(vec![
        question("Drink?", false, &["Tea", "Gin\u{202e}"]),
        question("Food?", true, &["Egg", "Ham"]),
    ]));
    let decide = |answers: &[(&str, &[&str])]| {
        let answers = answers.iter().map(|&(question, choices)| (question.into(), strings(choices))).collect();
        decision(&asked, Answer::Allow { answers, mode: None, values: Vec::new() }).ok().flatten()
    };
    let only = |question, choices| Some(Decision::Answers(vec![(question, strings(choices))]));
    assert_eq!(decide(&[("Drink?", &["Gin<U+202E>", " "])]), only(0, &["Gin\u{202e}"]));
    assert_eq!(decide(&[("Drink?", &[]), ("Food?", &["Ham", "Toast"])]), only(1, &["Ham", "Toast"]));
    assert_eq!(decide(&[("Drink?", &["Tea", "Water"])]), None);
    assert_eq!(decide(&[("Pudding?", &["Tea"])]), None);
    assert_eq!(decide(&[]), None);
}
