//! Checks the answer of a device that shows prompts whole against what was asked.

use serde_json::Value;

use super::{Decision, Prompt};
use crate::agent::AgentNames;
use crate::present::{Always, Ask, Question, text};

#[derive(Clone, Debug)]
pub enum Answer {
    /// `answers` pairs a question with its choices, both as they were shown.
    Allow {
        answers: Vec<(String, Vec<String>)>,
        mode: Option<String>,
        /// For a form, by field.
        values: Vec<(String, Value)>,
    },
    Always,
    Deny {
        message: Option<String>,
        stop: bool,
    },
    /// Leave it to the terminal.
    Pass,
}

impl Answer {
    pub const ALLOW: Self = Self::Allow { answers: Vec::new(), mode: None, values: Vec::new() };
}

/// `Ok(None)` leaves it to the terminal. An error says why nothing was decided.
pub fn decision(prompt: &Prompt, agent: &AgentNames, answer: Answer) -> Result<Option<Decision>, String> {
    let presented = prompt.when_scrolled();
    Ok(Some(match (answer, &prompt.ask) {
        (Answer::Pass, _) => return Ok(None),
        (Answer::Deny { message, stop }, _) => {
            Decision::Deny { message: message.filter(|it| !it.trim().is_empty()), stop }
        }
        _ if !presented.may_allow => return Err("It is too long to show, so allow it in the terminal.".into()),
        (Answer::Always, _) if presented.always == Always::BesideCall => Decision::Always,
        (Answer::Always, _) => return Err(format!("{} does not offer \"always\" for this prompt.", agent.product)),
        (Answer::Allow { .. }, Ask::Permission { .. }) => Decision::Allow,
        (Answer::Allow { answers, .. }, Ask::Questions(questions)) => Decision::Answers(match_up(answers, questions)?),
        (Answer::Allow { values, .. }, Ask::Form(form)) => Decision::Values(form.check(values.into_iter().collect())?),
        (Answer::Allow { mode: None, .. }, Ask::Plan { .. }) => Decision::Approve { mode: None },
        (Answer::Allow { mode: Some(mode), .. }, Ask::Plan { modes, .. }) => {
            let offered = modes.iter().find(|offered| **offered == mode);
            Decision::Approve { mode: Some(offered.ok_or("That mode is not among this plan's `modes`.")?) }
        }
    }))
}

fn match_up(
    answers: Vec<(String, Vec<String>)>,
    questions: &[Question],
) -> Result<Vec<(usize, Vec<String>)>, &'static str> {
    let mut matched = Vec::new();
    for (shown, mut choices) in answers {
        let index = questions.iter().position(|question| text::prose(&question.text) == shown);
        let index = index.ok_or("An answer names a question that was not asked.")?;
        choices.retain(|choice| !choice.trim().is_empty());
        if choices.len() > 1 && !questions[index].multiple {
            return Err("A question that takes one answer got several.");
        }
        let original = |choice: String| {
            let option = questions[index].options.iter().find(|option| text::prose(&option.label) == choice);
            option.map_or(choice, |option| option.label.clone())
        };
        if !choices.is_empty() {
            matched.push((index, choices.into_iter().map(original).collect()));
        }
    }
    if matched.is_empty() { Err("A question needs `answers`.") } else { Ok(matched) }
}
