//! A prompt as a series of cards for a small screen, with what each button does on each.
//!
//! The only way to a card that allows is through all the cards before it.

use super::{Decision, Prompt};
use crate::agent::AgentNames;
use crate::present::pages::Screen;
use crate::present::{Always, Ask, Capabilities, Grant, Presentation, Request, present};

pub struct CardStep {
    pub text: String,
    pub allow: Move,
    pub always: Option<Move>,
    pub deny: Move,
    /// The question's position and the label that an allow picks.
    pub choice: Option<(usize, String)>,
}

#[derive(Clone)]
pub enum Move {
    Show(usize),
    Decide(Decision),
    /// Past a question's last option: to the terminal if nothing was picked, else on to the next
    /// question, or with none left, decide.
    EndQuestion {
        question: usize,
        next: Option<usize>,
    },
    Terminal,
    /// Take the card off this device only.
    Dismiss,
}

impl CardStep {
    fn new(text: String, allow: Move, deny: Move) -> Self {
        Self { text, allow, always: None, deny, choice: None }
    }
}

pub fn for_prompt(prompt: &Prompt, screen: Screen) -> Vec<CardStep> {
    let host = prompt.host.iter().map(|host| format!("@{host}"));
    let asker = Vec::from_iter(host.chain(prompt.subagent().map(|name| format!("({name})")))).join(" ");
    let request = prompt.request(Some(&*asker).filter(|asker| !asker.is_empty()));
    let present = |question| present(Request { question, ..request }, Capabilities::Paged(screen));
    let mut presented: Vec<_> = (0..prompt.ask.questions().len().max(1)).map(present).collect();
    let too_long = presented.iter().position(|it| !it.may_allow);
    match (&prompt.ask, too_long) {
        (Ask::Questions(_), None) => options_in_turn(&prompt.ask, presented),
        _ => pages_in_turn(&prompt.ask, presented.swap_remove(too_long.unwrap_or(0))),
    }
}

pub fn for_notice(agent: &AgentNames, about: &str, screen: Screen) -> Vec<CardStep> {
    let text = screen.glimpse(&format!("{} needs the terminal", agent.short), about);
    vec![CardStep::new(text, Move::Dismiss, Move::Dismiss)]
}

fn pages_in_turn(ask: &Ask, Presentation { pages, may_allow, always, .. }: Presentation) -> Vec<CardStep> {
    let allow = match ask {
        _ if !may_allow => Move::Dismiss,
        Ask::Plan { .. } => Move::Decide(Decision::Approve { mode: None }),
        _ => Move::Decide(Decision::Allow),
    };
    let mut steps = Vec::new();
    append(&mut steps, pages, allow, &Move::Decide(Decision::DENY));
    let (last, grant) = (steps.len() - 1, Move::Decide(Decision::Always));
    match always {
        Always::NotOffered => {}
        Always::BesideCall => steps[last].always = Some(grant),
        Always::OnOwnPages(pages) => {
            steps[last].always = Some(Move::Show(last + 1));
            // Turning the rule down is not turning the call down.
            let back = Move::Show(last);
            // A mode covers what nobody will see, and a plain tap may be a spoken word.
            let tap = if ask.grants().iter().any(Grant::is_mode) { back.clone() } else { grant.clone() };
            append(&mut steps, pages, tap, &back);
            for index in last + 1..steps.len() {
                steps[index].always =
                    Some(if index + 1 == steps.len() { grant.clone() } else { Move::Show(index + 1) });
            }
        }
    }
    steps
}

/// A card for each option: a tap picks it, and deny moves on.
fn options_in_turn(ask: &Ask, presented: Vec<Presentation>) -> Vec<CardStep> {
    let (questions, mut steps) = (ask.questions(), Vec::new());
    for (position, (question, Presentation { pages, options, .. })) in questions.iter().zip(presented).enumerate() {
        let then = if options.is_empty() { Move::Terminal } else { Move::Show(steps.len() + pages.len()) };
        append(&mut steps, pages, then, &Move::Terminal);
        let end = steps.len() + options.len();
        let finish = Move::EndQuestion { question: position, next: (position + 1 < questions.len()).then_some(end) };
        for (text, option) in options.into_iter().zip(&question.options) {
            let onward = if steps.len() + 1 == end { finish.clone() } else { Move::Show(steps.len() + 1) };
            let allow = if question.multiple { onward.clone() } else { finish.clone() };
            steps.push(CardStep {
                choice: Some((position, option.label.clone())),
                ..CardStep::new(text, allow, onward)
            });
        }
    }
    steps
}

/// Adds pages that a tap turns, until a tap on the last one does `then`.
fn append(steps: &mut Vec<CardStep>, pages: Vec<String>, then: Move, deny: &Move) {
    let end = steps.len() + pages.len();
    for text in pages {
        let next = steps.len() + 1;
        let allow = if next == end { then.clone() } else { Move::Show(next) };
        steps.push(CardStep::new(text, allow, deny.clone()));
    }
}
