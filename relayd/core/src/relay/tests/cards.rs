//! The way through a prompt's cards on a small screen, button by button.

use std::time::{Duration, Instant};

use super::samples::{GLASSES, READING_TIME, prompt, question, run, strings};
use crate::present::{Action, Ask, FilePath, Grant, Lasting, ToolCall};
use crate::relay::Button::{Allow, Always, Deny};
use crate::relay::card_queue::{CardQueue, Pressed, Subject};
use crate::relay::{Button, Card, Decision, Prompt, Update};

#[derive(Debug, PartialEq)]
enum End {
    Open,
    Terminal,
    Decided(Decision),
}

fn refresh(queue: &mut CardQueue, prompt: &Prompt, now: Instant) -> Option<Card> {
    let updates = queue.refresh([Subject::Prompt(prompt)].into_iter(), now);
    updates.into_iter().find_map(|update| if let Update::Card(card) = update { Some(card) } else { None })
}

/// The text of each card that a button was pressed on, and what came of the last.
fn walk(prompt: &Prompt, buttons: &[Button]) -> (Vec<String>, End) {
    let (mut queue, mut now, mut texts, mut end) = (CardQueue::new(GLASSES), Instant::now(), Vec::new(), End::Open);
    for &button in buttons {
        assert_eq!(end, End::Open, "it ended early, on {texts:?}");
        let card = refresh(&mut queue, prompt, now).unwrap();
        now += READING_TIME;
        let mut pressed = queue.press(&card.session, &card.id, button, now);
        if let Some(quiet_until) = queue.next_deadline() {
            now = quiet_until;
            pressed = queue.finish_pending(now);
        }
        end = match pressed {
            Pressed::Nothing | Pressed::Turned(_) => End::Open,
            Pressed::Passed(_) => End::Terminal,
            Pressed::Decided(_, decision) => End::Decided(decision),
        };
        texts.push(card.text);
    }
    (texts, end)
}

fn picked(choices: &[&[&str]]) -> End {
    End::Decided(Decision::Answers(choices.iter().map(|labels| strings(labels)).enumerate().collect()))
}

#[test]
fn a_tap_picks_the_option_on_its_card_and_deny_moves_on() {
    let asked = prompt(Ask::Questions(vec![
        question("Drink?", false, &["Tea", "Gin", "Ale"]),
        question("Food?", true, &["Egg", "Ham"]),
    ]));
    let (texts, end) = walk(&asked, &[Deny, Allow, Allow, Allow]);
    let drinks = ["Pick: Drink?\n> Tea (1/3)", "Pick: Drink?\n> Gin (2/3)"];
    assert_eq!(texts, [drinks, ["Pick any: Food?\n> Egg (1/2)", "Pick any: Food?\n> Ham (2/2)"]].concat());
    assert_eq!(end, picked(&[&["Gin"], &["Egg", "Ham"]]));
    assert_eq!(walk(&asked, &[Allow, Allow, Deny]).1, picked(&[&["Tea"], &["Egg"]]));
    assert_eq!(walk(&asked, &[Deny, Deny, Deny]).1, End::Terminal);
    assert_eq!(walk(&asked, &[Allow, Deny, Deny]).1, End::Terminal);
}

#[test]
fn a_long_question_is_read_to_its_end_before_its_options() {
    let long = question(&"word ".repeat(20), false, &["Tea", "Gin"]);
    let asked = prompt(Ask::Questions(vec![question("Food?", false, &["Egg"]), long]));
    let (texts, end) = walk(&asked, &[Allow; 4]);
    assert!(texts[1].starts_with("Question 1/2: ") && texts[2].starts_with("Question 2/2: "), "{texts:?}");
    assert_eq!((&*texts[3], end), ("Pick: > Tea (1/2)", picked(&[&["Egg"], &["Tea"]])));
    assert_eq!(walk(&asked, &[Allow, Deny]).1, End::Terminal);
}

#[test]
fn a_question_without_options_is_shown_and_left_to_the_terminal() {
    let asked = prompt(Ask::Questions(vec![question("Why?", false, &[])]));
    assert_eq!(walk(&asked, &[Allow]), (strings(&["Question: Why?"]), End::Terminal));
}

#[test]
fn a_plan_is_approved_on_its_last_page() {
    let plan = prompt(crate::present::samples::plan("One\n\nTwo\nThree\nFour"));
    let pages = strings(&["Plan 1/2: One\nTwo\nThree", "Plan 2/2: Four"]);
    assert_eq!(walk(&plan, &[Allow, Allow]), (pages, End::Decided(Decision::Approve { mode: None })));
    assert_eq!(walk(&plan, &[Deny]).1, End::Decided(Decision::DENY));
}

#[test]
fn a_card_names_the_machine_and_the_subagent_that_ask() {
    let asked = Prompt { host: Some("box".into()), agent_name: Some("Scout".into()), ..prompt(run("ls", Vec::new())) };
    assert_eq!(walk(&asked, &[Allow]).0, ["Bash: @box (Scout)\nls"]);
}

#[test]
fn always_needs_its_rule_on_the_card_or_on_cards_of_its_own() {
    let with_rule = |rule: &str| prompt(run("ls", vec![Grant::Rule(rule.into(), Lasting::Project)]));
    let always = || End::Decided(Decision::Always);
    assert_eq!(walk(&with_rule("ls *"), &[Always]), (strings(&["Bash: ls\nAlways: ls *"]), always()));

    let long = with_rule(&"word ".repeat(20));
    let (texts, end) = walk(&long, &[Always, Allow, Allow]);
    assert!(texts[1].starts_with("Always allow 1/2: ") && end == always(), "{texts:?}");
    assert_eq!(walk(&long, &[Always, Deny, Allow]).1, End::Decided(Decision::Allow));
}

/// Presses on the one card at these times after it came. Gives each card that was sent back, and whether it allowed.
fn press_at(presses: &[(u64, Button)]) -> (Vec<String>, End) {
    let (asked, mut queue, shown) = (prompt(run("ls", Vec::new())), CardQueue::new(GLASSES), Instant::now());
    refresh(&mut queue, &asked, shown);
    let mut texts = Vec::new();
    for &(milliseconds, button) in presses {
        let now = shown + Duration::from_millis(milliseconds);
        for pressed in [queue.finish_pending(now), queue.press("s", "p", button, now)] {
            if let Pressed::Decided(_, decision) = pressed {
                return (texts, End::Decided(decision));
            }
        }
        texts.push(refresh(&mut queue, &asked, now).unwrap().text);
    }
    match queue.finish_pending(queue.next_deadline().unwrap_or(shown)) {
        Pressed::Decided(_, decision) => (texts, End::Decided(decision)),
        _ => (texts, End::Open),
    }
}

#[test]
fn an_allow_needs_quiet_before_and_after_it_and_a_deny_needs_none() {
    let (card, sending) = ("Bash: ls", "Sending… A tap now cancels.");
    let (allowed, denied) = (|| End::Decided(Decision::Allow), || End::Decided(Decision::DENY));
    for (presses, cards, end) in [
        (&[(599, Allow)][..], &[card][..], End::Open),
        (&[(600, Allow)], &[sending], allowed()),
        (&[(500, Allow), (1099, Allow)], &[card, card], End::Open),
        (&[(500, Deny), (1100, Allow)], &[card, sending], allowed()),
        (&[(600, Allow), (1199, Allow), (1798, Allow)], &[sending, card, card], End::Open),
        (&[(600, Allow), (1200, Deny)], &[sending], allowed()),
        (&[(600, Allow), (700, Deny)], &[sending], denied()),
        (&[(500, Allow), (600, Deny)], &[card], denied()),
    ] {
        assert_eq!(press_at(presses), (strings(cards), end), "{presses:?}");
    }
}

#[test]
fn no_card_is_up_when_the_final_transcript_of_a_burst_or_of_an_allow_may_come() {
    let (asked, mut queue, shown) = (prompt(run("ls", Vec::new())), CardQueue::new(GLASSES), Instant::now());
    let at = |milliseconds| shown + Duration::from_millis(milliseconds);
    let updates =
        |queue: &mut CardQueue, prompt: &Prompt, time| queue.refresh([Subject::Prompt(prompt)].into_iter(), at(time));
    updates(&mut queue, &asked, 0);
    for time in [1000, 1200] {
        queue.press("s", "p", Allow, at(time));
        assert!(matches!(updates(&mut queue, &asked, time)[..], [Update::Card(_)]));
    }
    assert!(matches!(updates(&mut queue, &asked, 1800)[..], [Update::CardGone { .. }]));
    assert!(updates(&mut queue, &asked, 3699).is_empty());
    assert!(matches!(updates(&mut queue, &asked, 3700)[..], [Update::Card(_)]));

    queue.press("s", "p", Allow, at(5000));
    assert!(matches!(queue.finish_pending(at(5900)), Pressed::Nothing), "a late tick decided");
    assert!(matches!(queue.finish_pending(at(6500)), Pressed::Decided(..)));
    let next = Prompt { id: "next".into(), ..prompt(run("ls", Vec::new())) };
    assert!(matches!(updates(&mut queue, &next, 6500)[..], [Update::CardGone { .. }]));
    assert!(matches!(updates(&mut queue, &next, 8400)[..], [Update::Card(_)]));
}

fn write(path: &str, content: &str) -> Prompt {
    let file = FilePath { given: path.into(), in_project: Some(path.into()) };
    let action = Action::Write { file, content: content.into(), replaces: Some(false) };
    let call = ToolCall { tool: "Write".into(), action, arguments: Vec::new(), reason: None, warning: None };
    prompt(Ask::Permission { call, always: vec![Grant::Mode("accept all edits".into(), Lasting::Session)] })
}

#[test]
fn a_wrapped_line_of_code_cannot_pass_for_two() {
    let (texts, _) = walk(&write("a", &format!("{} -evil()\n", "x".repeat(30))), &[Allow]);
    assert_eq!(texts, [format!("Write: a\n+{}¬\n -evil()", "x".repeat(30))]);
}

#[test]
fn an_edit_that_is_too_long_is_covered_only_by_holding_twice() {
    let long = write("build.rs", &"code\n".repeat(30));
    let (texts, end) = walk(&long, &[Always, Always]);
    assert_eq!(texts[1], "Hold to grant: accept all edits\nthis session\nThis one too, unseen");
    assert_eq!(end, End::Decided(Decision::Always));
    assert_eq!(walk(&long, &[Always, Allow, Deny]).1, End::Decided(Decision::DENY));
    for (prompt, button) in [(long, Allow), (write(".git/config", &"code\n".repeat(30)), Always)] {
        assert_eq!(walk(&prompt, &[button]).1, End::Open);
    }
}
