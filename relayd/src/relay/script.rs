//! A prompt as a series of cards for a small screen, with what each button does on each.
//!
//! This is where "allow only what was shown" holds for such screens: the only way to a card that
//! allows is through all the cards before it.

use super::{Decision, Prompt};
use crate::present::pages::Screen;
use crate::present::{Ask, Grant, ToolCall, words};

pub struct Step {
    pub text: String,
    pub allow: Move,
    pub always: Option<Move>,
    pub deny: Move,
}

#[derive(Clone)]
pub enum Move {
    Show(usize),
    Decide(Decision),
    /// Take it off this device only.
    Dismiss,
}

pub fn for_prompt(prompt: &Prompt, screen: Screen) -> Vec<Step> {
    let steps = match &prompt.ask {
        Ask::Permission { call, always } => permission(call, always, screen),
    };
    steps.unwrap_or_else(|| {
        let (tool, summary) = words::headline(&prompt.ask);
        let text = screen.glimpse("Prompt too long: answer in the terminal", &format!("{tool} {summary}"));
        vec![Step { text, allow: Move::Dismiss, always: None, deny: Move::Decide(Decision::Deny) }]
    })
}

pub fn for_notice(about: &str, screen: Screen) -> Vec<Step> {
    let text = screen.glimpse("Claude needs the terminal", about);
    vec![Step { text, allow: Move::Dismiss, always: None, deny: Move::Dismiss }]
}

fn permission(call: &ToolCall, always: &[Grant], screen: Screen) -> Option<Vec<Step>> {
    let words::Statement { label, mut paragraphs } = words::statement(call);
    let pages = screen.pages(label, &paragraphs)?;
    let deny = Move::Decide(Decision::Deny);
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

/// Adds pages that a tap turns, until a tap on the last one does `then`.
fn append(steps: &mut Vec<Step>, pages: Vec<String>, then: Move, deny: &Move) {
    let end = steps.len() + pages.len();
    for text in pages {
        let next = steps.len() + 1;
        let allow = if next == end { then.clone() } else { Move::Show(next) };
        steps.push(Step { text, allow, always: None, deny: deny.clone() });
    }
}
