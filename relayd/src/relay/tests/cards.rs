//! The way through a prompt's cards on a small screen, button by button.

use std::time::{Duration, Instant};

use super::samples::{GLASSES, prompt, question, run, strings};
use crate::present::{Ask, Grant, Lasting};
use crate::relay::Button::{Allow, Always, Deny};
use crate::relay::deck::{Deck, Pressed, READING_TIME, Subject};
use crate::relay::{Button, Card, Decision, Prompt, Update};

#[derive(Debug, PartialEq)]
enum End {
    Open,
    Terminal,
    Decided(Decision),
}

fn refresh(deck: &mut Deck, prompt: &Prompt, now: Instant) -> Option<Card> {
    let updates = deck.refresh([Subject::Prompt(prompt)].into_iter(), now);
    updates.into_iter().find_map(|update| if let Update::Card(card) = update { Some(card) } else { None })
}

/// The text of each card that a button was pressed on, and what came of the last.
fn walk(prompt: &Prompt, buttons: &[Button]) -> (Vec<String>, End) {
    let (mut deck, mut now, mut texts, mut end) = (Deck::new(GLASSES), Instant::now(), Vec::new(), End::Open);
    for &button in buttons {
        assert_eq!(end, End::Open, "it ended early, on {texts:?}");
        let card = refresh(&mut deck, prompt, now).unwrap();
        now += READING_TIME;
        end = match deck.press(&card.session, &card.id, button, now) {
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
    let plan = prompt(Ask::Plan("One\n\nTwo\nThree\nFour".into()));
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

#[test]
fn an_answer_that_comes_too_soon_is_ignored_and_its_card_is_sent_again() {
    let (asked, mut deck, shown) = (prompt(run("ls", Vec::new())), Deck::new(GLASSES), Instant::now());
    let (read, early) = (shown + READING_TIME, shown + READING_TIME - Duration::from_millis(1));
    refresh(&mut deck, &asked, shown);
    assert!(matches!(deck.press("s", "p", Allow, early), Pressed::Nothing));
    assert!(refresh(&mut deck, &asked, early).is_none());
    assert!(matches!(deck.press("s", "p", Allow, read), Pressed::Nothing), "the card was not there to be read");
    assert!(refresh(&mut deck, &asked, read).is_some());
    assert!(matches!(deck.press("s", "p", Allow, read), Pressed::Decided(..)));
}
