//! An open prompt: its rows, how many of them the user has seen, and what they have chosen so far.

use std::collections::BTreeSet;
use std::ops::Range;

use anstyle::Style;

use crate::agents;
use crate::cli::output::{BAD, BOLD, CAUTION, DIM, GOOD};
use crate::cli::try_device::layout::{paragraph, quoted};
use clv_core::protocol::{Answer, Decision, Picked, Question, Request, RequestKind};

const READ_FIRST: &str = "Scroll to the end first, with ↓.";
const FORM_ELSEWHERE: &str = "Fill it in on the phone or in the terminal.";

pub struct Card {
    pub prompt: Request,
    /// The position of the question in view.
    pub step: usize,
    /// For each question, or for a plan's modes.
    picks: Vec<Picks>,
    rows: Vec<String>,
    width: usize,
    /// The rows on the screen.
    pub window: Range<usize>,
    /// Every row before this one has been on the screen.
    seen: usize,
}

#[derive(Default)]
struct Picks {
    options: BTreeSet<usize>,
    own_words: String,
}

impl Card {
    pub fn new(prompt: Request) -> Self {
        let picks = (0..prompt.questions.as_ref().map_or(0, Vec::len).max(1)).map(|_| Picks::default()).collect();
        Self { prompt, step: 0, picks, rows: Vec::new(), width: 0, window: 0..0, seen: 0 }
    }

    /// The tool, unless its name would mean nothing to a person.
    pub fn label(&self) -> &str {
        match self.prompt.kind {
            RequestKind::Question => "Question",
            RequestKind::Plan => "Plan",
            RequestKind::Form => "Form",
            _ => &self.prompt.tool,
        }
    }

    pub fn is_truncated(&self) -> bool {
        self.prompt.truncated == Some(true)
    }

    /// What "always" would add.
    pub fn rules(&self) -> &[String] {
        self.prompt.always.as_deref().unwrap_or_default()
    }

    pub fn questions(&self) -> &[Question] {
        self.prompt.questions.as_deref().unwrap_or_default()
    }

    pub fn question(&self) -> Option<&Question> {
        self.questions().get(self.step)
    }

    pub fn is_at_last_question(&self) -> bool {
        self.step + 1 == self.questions().len()
    }

    /// How many rows it has at this width.
    pub fn measure(&mut self, width: usize) -> usize {
        if self.width != width {
            self.width = width;
            // Rows that were broken at another width say nothing of what has been seen.
            if self.is_read() { self.relayout() } else { self.start_over() }
        }
        self.rows.len()
    }

    /// The rows to draw in `room`, which count as seen from now on.
    pub fn show(&mut self, room: usize) -> &[String] {
        let top = self.window.start.min(self.seen).min(self.rows.len().saturating_sub(room));
        self.window = top..self.rows.len().min(top + room);
        self.seen = self.seen.max(self.window.end);
        &self.rows[self.window.clone()]
    }

    pub fn scroll(&mut self, rows: isize) {
        self.window.start = self.window.start.saturating_add_signed(rows);
    }

    pub fn is_read(&self) -> bool {
        self.seen > 0 && self.seen >= self.rows.len()
    }

    /// Chooses an option of the question, or a mode for the plan.
    pub fn pick(&mut self, option: usize) {
        let (count, is_multiple) = match self.question() {
            Some(question) => (question.options.len(), question.multi_select),
            None => (self.mode_count(), false),
        };
        if option >= count {
            return;
        }
        let picks = &mut self.picks[self.step];
        if !is_multiple {
            *picks = Picks::default();
        }
        if !picks.options.remove(&option) {
            picks.options.insert(option);
        }
        self.relayout();
    }

    pub fn mode_count(&self) -> usize {
        self.prompt.modes.as_ref().map_or(0, |modes| modes.len() + 1)
    }

    pub fn own_words(&self) -> &str {
        &self.picks[self.step].own_words
    }

    pub fn set_own_words(&mut self, words: &str) {
        if !words.is_empty() && self.question().is_some_and(|question| !question.multi_select) {
            self.picks[self.step].options.clear();
        }
        self.picks[self.step].own_words = words.into();
        self.relayout();
    }

    pub fn go_back(&mut self) {
        if self.step > 0 {
            self.step -= 1;
            self.start_over();
        }
    }

    /// Goes on to the next question, or after the last, gives the answers.
    pub fn confirm(&mut self) -> Result<Option<Answer>, &'static str> {
        let picks = &self.picks[self.step];
        if !self.is_read() {
            return Err(READ_FIRST);
        } else if picks.options.is_empty() && picks.own_words.is_empty() {
            return Err("Choose a number first, or o.");
        } else if !self.is_at_last_question() {
            self.step += 1;
            self.start_over();
            return Ok(None);
        }
        let answers = self.answers().map(|(question, picks)| (question.into(), Picked::Several(picks))).collect();
        Ok(Some(Answer { answers: Some(answers), ..Decision::Allow.into() }))
    }

    /// Each question, with what is chosen for it.
    pub fn answers(&self) -> impl Iterator<Item = (&str, Vec<String>)> {
        self.questions().iter().zip(&self.picks).map(|(question, picks)| {
            let mut chosen: Vec<_> = picks.options.iter().map(|&at| question.options[at].label.clone()).collect();
            if !picks.own_words.is_empty() {
                chosen.push(picks.own_words.clone());
            }
            (&*question.question, chosen)
        })
    }

    pub fn allow(&self) -> Result<Answer, &'static str> {
        if self.is_truncated() {
            Err("Too long to show, so not to allow.")
        } else if self.prompt.kind == RequestKind::Form {
            Err(FORM_ELSEWHERE)
        } else if self.prompt.kind == RequestKind::Question {
            Err("Choose a number, then press Enter.")
        } else if !self.is_read() {
            Err(READ_FIRST)
        } else {
            Ok(Answer { mode: self.mode().cloned(), ..Decision::Allow.into() })
        }
    }

    pub fn allow_always(&self) -> Result<Answer, &'static str> {
        if self.rules().is_empty() {
            return Err("This prompt has no \"always\".");
        }
        self.allow()?;
        // The rules are the last rows.
        if self.window.end == self.rows.len() { Ok(Decision::AllowAlways.into()) } else { Err(READ_FIRST) }
    }

    /// `None` returns to the mode from before planning.
    fn mode(&self) -> Option<&String> {
        self.prompt.modes.as_ref()?.get(self.picks[0].options.first()?.checked_sub(1)?)
    }

    fn start_over(&mut self) {
        (self.window, self.seen) = (0..0, 0);
        self.relayout();
    }

    fn relayout(&mut self) {
        let was_read = self.is_read();
        self.rows = match (self.question(), self.prompt.kind) {
            (Some(question), _) => self.question_rows(question),
            (None, RequestKind::Plan) if !self.is_truncated() => self.plan_rows(),
            _ => self.call_rows(),
        };
        if was_read {
            self.seen = self.rows.len();
        }
    }

    fn call_rows(&self) -> Vec<String> {
        let (prompt, width) = (&self.prompt, self.width);
        let style =
            if prompt.flags.as_ref().is_none_or(Vec::is_empty) && prompt.warning.is_none() { BOLD } else { CAUTION };
        let mut rows = quoted(&prompt.description, width, |_| style);
        rows.extend(quoted(prompt.diff.as_deref().unwrap_or_default(), width, |line| match line.chars().next() {
            Some('+') => GOOD,
            Some('-') => BAD,
            _ => Style::new(),
        }));
        rows.extend(prompt.reason.iter().flat_map(|reason| paragraph(DIM, "Why: ", reason, width)));
        rows.extend(self.rules().iter().flat_map(|rule| paragraph(Style::new(), "Always: ", rule, width)));
        if self.is_truncated() {
            rows.extend(paragraph(CAUTION, "", "Too long to show. Only the terminal can allow it.", width));
        } else if prompt.kind == RequestKind::Form {
            rows.extend(paragraph(CAUTION, "", FORM_ELSEWHERE, width));
        }
        rows
    }

    fn plan_rows(&self) -> Vec<String> {
        let mut rows = paragraph(Style::new(), "  ", self.prompt.description.trim(), self.width);
        rows.extend(paragraph(DIM, "", "Once approved:", self.width));
        rows.extend(self.option_rows(1, self.mode().is_none(), "the mode from before planning"));
        for (mode, key) in self.prompt.modes.iter().flatten().zip(2..) {
            rows.extend(self.option_rows(key, self.mode() == Some(mode), agents::mode_in_words(mode)));
        }
        rows
    }

    fn question_rows(&self, question: &Question) -> Vec<String> {
        let picks = &self.picks[self.step];
        let mut rows = paragraph(BOLD, "", &question.question, self.width);
        for (position, option) in question.options.iter().enumerate() {
            let words = match &*option.description {
                "" => option.label.clone(),
                description => format!("{}: {description}", option.label),
            };
            rows.extend(self.option_rows(position + 1, picks.options.contains(&position), &words));
            rows.extend(quoted(option.preview.as_deref().unwrap_or_default(), self.width, |_| DIM));
        }
        let words = if picks.own_words.is_empty() { "Other, in your own words" } else { &picks.own_words };
        rows.extend(self.option_rows('o', !picks.own_words.is_empty(), words));
        rows
    }

    fn option_rows(&self, key: impl std::fmt::Display, is_picked: bool, words: &str) -> Vec<String> {
        let mark = match (self.question().is_some_and(|question| question.multi_select), is_picked) {
            (true, true) => "[x]",
            (true, false) => "[ ]",
            (false, true) => "(•)",
            (false, false) => "( )",
        };
        paragraph(if is_picked { GOOD } else { Style::new() }, &format!("{key} {mark} "), words, self.width)
    }
}
