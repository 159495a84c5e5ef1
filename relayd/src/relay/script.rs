//! A prompt as a series of cards for a small screen, with what each button does on each.
//!
//! This is where "allow only what was shown" holds for such screens: the only way to a card that
//! allows is through all the cards before it.

use super::{Decision, Prompt};
use crate::present::pages::Screen;
use crate::present::{Ask, Grant, Question, ToolCall, text, words};

pub struct Step {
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
    /// Take it off this device only.
    Dismiss,
}

impl Step {
    fn new(text: String, allow: Move, deny: Move) -> Self {
        Self { text, allow, always: None, deny, choice: None }
    }
}

pub fn for_prompt(prompt: &Prompt, screen: Screen) -> Vec<Step> {
    let host = prompt.host.as_ref().map(|host| format!("@{host}"));
    let asker: Vec<_> =
        host.iter().cloned().chain(prompt.agent_name.as_ref().map(|name| format!("({name})"))).collect();
    let asker = (!asker.is_empty()).then(|| asker.join(" "));
    let steps = match &prompt.ask {
        Ask::Permission { call, always } => permission(call, always, asker, screen),
        Ask::Questions(questions) => options_in_turn(questions, host.as_deref(), screen),
        Ask::Plan(text) => plan(text, host.as_deref(), screen),
    };
    steps.unwrap_or_else(|| {
        let (tool, summary) = words::headline(&prompt.ask);
        let text = screen.glimpse("Prompt too long: answer in the terminal", &format!("{tool} {summary}"));
        vec![Step::new(text, Move::Dismiss, Move::Decide(Decision::DENY))]
    })
}

pub fn for_notice(about: &str, screen: Screen) -> Vec<Step> {
    let text = screen.glimpse("Claude needs the terminal", about);
    vec![Step::new(text, Move::Dismiss, Move::Dismiss)]
}

fn permission(call: &ToolCall, always: &[Grant], asker: Option<String>, screen: Screen) -> Option<Vec<Step>> {
    let words::Statement { label, mut paragraphs } = words::statement(call, false);
    paragraphs.splice(..0, asker.map(Into::into));
    let pages = screen.pages(label, &paragraphs)?;
    let deny = Move::Decide(Decision::DENY);
    let mut steps = Vec::new();
    append(&mut steps, pages, Move::Decide(Decision::Allow), &deny);
    if always.is_empty() {
        return Some(steps);
    }

    let last = steps.len() - 1;
    let grants: Vec<_> = always.iter().map(words::grant).collect();
    paragraphs.push(format!("Always: {}", grants.join(", ")).into());
    if let Some(mut fuller) = screen.pages(label, &paragraphs).filter(|fuller| fuller.len() == steps.len()) {
        steps[last].text = fuller.remove(last);
        steps[last].always = Some(Move::Decide(Decision::Always));
    } else if let Some(confirmation) = screen.pages("Always allow", &grants) {
        steps[last].always = Some(Move::Show(last + 1));
        // Turning the rule down is not turning the call down.
        append(&mut steps, confirmation, Move::Decide(Decision::Always), &Move::Show(last));
    }
    Some(steps)
}

fn plan(plan: &str, host: Option<&str>, screen: Screen) -> Option<Vec<Step>> {
    let mut lines: Vec<_> = plan.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
    if lines.is_empty() {
        lines.push("(none was written)");
    }
    lines.splice(..0, host);
    let mut steps = Vec::new();
    let approve = Move::Decide(Decision::Approve { mode: None });
    append(&mut steps, screen.pages("Plan", &lines)?, approve, &Move::Decide(Decision::DENY));
    Some(steps)
}

/// A card for each option: a tap picks it, and deny moves on.
fn options_in_turn(questions: &[Question], host: Option<&str>, screen: Screen) -> Option<Vec<Step>> {
    const LONGEST_HINT: usize = 100;
    let mut steps = Vec::new();
    for (position, question) in questions.iter().enumerate() {
        let count = question.options.len();
        let asked = host.map_or_else(|| question.text.clone(), |host| format!("{host} {}", question.text));
        let label = if question.multiple { "Pick any" } else { "Pick" };
        let offers: Vec<_> =
            question.options.iter().zip(1..).map(|(it, n)| format!("> {} ({n}/{count})", it.label)).collect();
        let with_question: Option<Vec<_>> = offers.iter().map(|offer| screen.page(label, &[&asked, offer])).collect();
        let cards = match with_question.filter(|cards| !cards.is_empty()) {
            Some(cards) => cards,
            None => {
                let pages = screen.pages("Question", &[&asked])?;
                let then = if count == 0 { Move::Terminal } else { Move::Show(steps.len() + pages.len()) };
                append(&mut steps, pages, then, &Move::Terminal);
                offers.iter().map(|offer| screen.page(label, &[offer])).collect::<Option<_>>()?
            }
        };
        let end = steps.len() + count;
        let finish = Move::EndQuestion { question: position, next: (position + 1 < questions.len()).then_some(end) };
        for (card, option) in cards.into_iter().zip(&question.options) {
            let onward = if steps.len() + 1 == end { finish.clone() } else { Move::Show(steps.len() + 1) };
            let allow = if question.multiple { onward.clone() } else { finish.clone() };
            let text = screen.fill_up(card, &text::clipped(&option.description, LONGEST_HINT));
            steps.push(Step { choice: Some((position, option.label.clone())), ..Step::new(text, allow, onward) });
        }
    }
    Some(steps).filter(|steps| !steps.is_empty())
}

/// Adds pages that a tap turns, until a tap on the last one does `then`.
fn append(steps: &mut Vec<Step>, pages: Vec<String>, then: Move, deny: &Move) {
    let end = steps.len() + pages.len();
    for text in pages {
        let next = steps.len() + 1;
        let allow = if next == end { then.clone() } else { Move::Show(next) };
        steps.push(Step::new(text, allow, deny.clone()));
    }
}
