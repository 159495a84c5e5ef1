//! One session's conversation and to-do list, and their rows on the screen.

use std::collections::VecDeque;

use anstyle::Style;
use unicode_width::UnicodeWidthStr;

use crate::cli::output::{BAD, BOLD, CAUTION, DIM, GOOD};
use crate::cli::try_device::layout::{clip, paint, paragraph};
use clv_core::protocol::{StoryEvent, to_json};
use clv_core::relay::{CallOutcome, FollowUpState, Todo, TodoState};

const KEPT_ENTRIES: usize = 500;
const LONGEST_QUOTE: usize = 30;

#[derive(Default)]
pub struct Story {
    entries: VecDeque<Entry>,
    todos: Vec<Todo>,
}

struct Entry {
    kind: Kind,
    style: Style,
    text: String,
    /// How a call or a follow-up stands.
    status: String,
}

/// With the number or id by which later events name the entry.
#[derive(PartialEq)]
enum Kind {
    /// Behind this mark.
    Line(&'static str),
    Assistant(u64),
    Call(String),
    FollowUp(String),
}

impl Story {
    pub fn hear(&mut self, event: StoryEvent) {
        match event {
            StoryEvent::UserMessage { text, .. } => self.push(Kind::Line("> "), BOLD, text, ""),
            StoryEvent::ApiError { text, .. } => self.push(Kind::Line("! "), BAD, text, ""),
            StoryEvent::Note { text, .. } => self.push(Kind::Line("— "), DIM, text, ""),
            StoryEvent::TurnDone { interrupted: true } => self.push(Kind::Line("— "), DIM, "Interrupted".into(), ""),
            StoryEvent::TurnDone { .. } => self.push(Kind::Line("— "), DIM, "Turn ended".into(), ""),
            StoryEvent::AssistantDelta { message, text } => match self.find(Kind::Assistant(message)) {
                Some(entry) => entry.text += &text,
                None => self.push(Kind::Assistant(message), Style::new(), text, ""),
            },
            StoryEvent::ToolUse { id, name, summary, agent } => {
                let agent = agent.map(|agent| format!("({agent}) ")).unwrap_or_default();
                self.push(Kind::Call(id), DIM, format!("{agent}{name} {summary}"), "…");
            }
            StoryEvent::ToolResult { id, outcome: CallOutcome::Done, .. } => {
                self.update(Kind::Call(id), GOOD, "✓ done".into())
            }
            StoryEvent::ToolResult { id, outcome, .. } => {
                self.update(Kind::Call(id), BAD, format!("✗ {}", name(outcome)))
            }
            StoryEvent::SendResult { id, ok: true, .. }
            | StoryEvent::SendStatus { id, state: FollowUpState::Queued | FollowUpState::Taken, .. } => {
                self.update(Kind::FollowUp(id), GOOD, "delivered".into());
            }
            StoryEvent::SendResult { id, status, message, .. } => {
                self.update(Kind::FollowUp(id), CAUTION, format!("{}. {message}", name(status)))
            }
            StoryEvent::SendStatus { id, state, message, .. } => {
                self.update(Kind::FollowUp(id), CAUTION, format!("{}. {message}", name(state)))
            }
            StoryEvent::TodoList { items } => self.todos = items,
        }
    }

    pub fn note_follow_up(&mut self, id: &str, text: &str) {
        self.push(Kind::FollowUp(id.into()), DIM, text.into(), "sending…");
    }

    fn push(&mut self, kind: Kind, style: Style, text: String, status: &str) {
        if self.entries.len() == KEPT_ENTRIES {
            self.entries.pop_front();
        }
        self.entries.push_back(Entry { kind, style, text, status: status.into() });
    }

    fn find(&mut self, kind: Kind) -> Option<&mut Entry> {
        self.entries.iter_mut().rfind(|entry| entry.kind == kind)
    }

    fn update(&mut self, kind: Kind, style: Style, status: String) {
        if let Some(entry) = self.find(kind) {
            (entry.style, entry.status) = (style, status);
        }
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
    fn rows(&self, width: usize) -> Vec<String> {
        let Self { kind, style, text, status } = self;
        match kind {
            Kind::Line(mark) => paragraph(*style, mark, text.trim(), width),
            Kind::Assistant(_) => paragraph(*style, "● ", text.trim(), width),
            Kind::Call(_) => {
                vec![format!("  {} {}", paint(DIM, &clip(text, width - status.width() - 3)), paint(*style, status))]
            }
            Kind::FollowUp(_) => {
                // A message that has not arrived is shown in full, as this may be its only copy.
                let quote = if *style == CAUTION { text.clone() } else { clip(text, LONGEST_QUOTE) };
                paragraph(*style, "→ ", &format!("Message \"{quote}\": {status}"), width)
            }
        }
    }
}

/// As the protocol spells it.
fn name(variant: impl serde::Serialize) -> String {
    to_json(&variant).replace('"', "")
}
