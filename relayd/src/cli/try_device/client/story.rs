//! One session's conversation and to-do list, and their rows on the screen.

use std::collections::VecDeque;

use anstyle::Style;
use unicode_width::UnicodeWidthStr;

use super::wire::{Event, Todo};
use crate::cli::output::{BAD, BOLD, CAUTION, DIM, GOOD};
use crate::cli::try_device::layout::{clip, paint, paragraph};
use clv_core::relay::TodoState;

const KEPT_ENTRIES: usize = 500;
const LONGEST_QUOTE: usize = 30;

#[derive(Default)]
pub struct Story {
    entries: VecDeque<Entry>,
    todos: Vec<Todo>,
}

enum Entry {
    User(String),
    Assistant { message: u64, text: String },
    Call { id: String, words: String, outcome: Option<String> },
    FollowUp { id: String, text: String, receipt: Option<Result<(), String>> },
    Error(String),
    Note(String),
}

impl Story {
    pub fn hear(&mut self, event: Event) {
        if self.entries.iter_mut().rev().any(|entry| entry.absorb(&event)) {
            return;
        }
        match event {
            Event::UserMessage { text } => self.push(Entry::User(text)),
            Event::AssistantDelta { message, text } => self.push(Entry::Assistant { message, text }),
            Event::ToolUse { id, name, summary, agent } => {
                let agent = agent.map(|agent| format!("({agent}) ")).unwrap_or_default();
                self.push(Entry::Call { id, words: format!("{agent}{name} {summary}"), outcome: None });
            }
            Event::TodoList { items } => self.todos = items,
            Event::ApiError { text } => self.push(Entry::Error(text)),
            Event::TurnDone { interrupted } => {
                self.push(Entry::Note(if interrupted { "Interrupted" } else { "Turn ended" }.into()));
            }
            Event::Note { text } => self.push(Entry::Note(text)),
            Event::ToolResult { .. } | Event::SendResult { .. } | Event::SendStatus { .. } | Event::Unknown => {}
        }
    }

    pub fn note_follow_up(&mut self, id: &str, text: &str) {
        self.push(Entry::FollowUp { id: id.into(), text: text.into(), receipt: None });
    }

    fn push(&mut self, entry: Entry) {
        if self.entries.len() == KEPT_ENTRIES {
            self.entries.pop_front();
        }
        self.entries.push_back(entry);
    }

    /// The last `count` rows, or all if there are fewer.
    pub fn last_rows(&self, count: usize, width: usize) -> Vec<String> {
        let backwards = self.entries.iter().rev().flat_map(|entry| entry.rows(width).into_iter().rev());
        let mut rows: Vec<_> = backwards.take(count).collect();
        rows.reverse();
        rows
    }

    /// At most `room` rows: the count, and the items around the first that is not done.
    pub fn todo_rows(&self, room: usize, width: usize) -> Vec<String> {
        if self.todos.is_empty() || room == 0 {
            return Vec::new();
        }
        let is_done = |todo: &&Todo| todo.state == TodoState::Completed;
        let (done, total) = (self.todos.iter().filter(is_done).count(), self.todos.len());
        let next = self.todos.iter().take_while(is_done).count();
        if room == 1 {
            let text = self.todos.get(next).map_or("all done", |todo| &todo.text);
            return vec![paint(DIM, &clip(&format!("To do {done}/{total}: {text}"), width))];
        }
        let item = |todo: &Todo| {
            let (style, mark) = match todo.state {
                TodoState::Completed => (DIM, '✓'),
                TodoState::InProgress => (BOLD, '▸'),
                TodoState::Pending => (Style::new(), '·'),
            };
            paint(style, &clip(&format!("  {mark} {}", todo.text), width))
        };
        let items = self.todos.iter().skip(next.min(total.saturating_sub(room - 1))).take(room - 1).map(item);
        [paint(DIM, &format!("To do {done}/{total}"))].into_iter().chain(items).collect()
    }
}

impl Entry {
    /// Says whether `event` was a continuation of this entry.
    fn absorb(&mut self, event: &Event) -> bool {
        match (self, event) {
            (Self::Assistant { message, text }, Event::AssistantDelta { message: of, text: more }) if message == of => {
                text.push_str(more);
            }
            (Self::Call { id, outcome, .. }, Event::ToolResult { id: of, outcome: how }) if id == of => {
                *outcome = Some(how.clone());
            }
            (Self::FollowUp { id, receipt, .. }, Event::SendResult { id: of, ok, status, message }) if id == of => {
                *receipt = Some(if *ok { Ok(()) } else { Err(format!("{status}. {message}")) });
            }
            (Self::FollowUp { id, receipt, .. }, Event::SendStatus { id: of, state, message }) if id == of => {
                let is_delivered = matches!(&**state, "queued" | "taken");
                *receipt = Some(if is_delivered { Ok(()) } else { Err(format!("{state}. {message}")) });
            }
            _ => return false,
        }
        true
    }

    fn rows(&self, width: usize) -> Vec<String> {
        let sent = |text| format!("Message \"{}\"", clip(text, LONGEST_QUOTE));
        match self {
            Self::User(text) => paragraph(BOLD, "> ", text.trim(), width),
            Self::Assistant { text, .. } => paragraph(Style::new(), "● ", text.trim(), width),
            Self::Call { words, outcome, .. } => {
                let (style, end) = match outcome.as_deref() {
                    None => (DIM, "…".into()),
                    Some("done") => (GOOD, "✓ done".into()),
                    Some(other) => (BAD, clip(&format!("✗ {other}"), width / 2)),
                };
                vec![format!("  {} {}", paint(DIM, &clip(words, width - end.width() - 3)), paint(style, &end))]
            }
            Self::FollowUp { text, receipt: None, .. } => paragraph(DIM, "→ ", &(sent(text) + ": sending…"), width),
            Self::FollowUp { text, receipt: Some(Ok(())), .. } => {
                paragraph(GOOD, "→ ", &(sent(text) + ": delivered"), width)
            }
            // In full, as this may be the only copy.
            Self::FollowUp { text, receipt: Some(Err(why)), .. } => {
                paragraph(CAUTION, "→ ", &format!("Message \"{text}\": {why}"), width)
            }
            Self::Error(text) => paragraph(BAD, "! ", text.trim(), width),
            Self::Note(text) => paragraph(DIM, "— ", text, width),
        }
    }
}
