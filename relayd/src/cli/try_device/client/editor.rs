//! A line of text that the user is typing, and what it is for.

use anstyle::Style;
use crossterm::event::KeyCode;
use tui_input::{Input as Line, InputRequest};

use crate::cli::try_device::layout::paragraph;
use crate::cli::try_device::terminal::Input;

const CURSOR: char = '▏';

/// As JSON. The daemon hangs up on a message that is not much longer.
const LONGEST_TEXT: usize = 100 << 10;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    FollowUp,
    /// For a deny, or for sending a plan back.
    Reason,
    OwnAnswer,
}

pub struct Editor {
    pub purpose: Purpose,
    line: Line,
}

impl Editor {
    pub fn new(purpose: Purpose, start: &str) -> Self {
        Self { purpose, line: start.into() }
    }

    pub fn text(&self) -> Result<&str, &'static str> {
        let text = self.line.value().trim();
        let fits = serde_json::Value::from(text).to_string().len() <= LONGEST_TEXT;
        if fits { Ok(text) } else { Err("Longer than 100 KiB: shorten it.") }
    }

    /// `None` if the input closes the editor.
    pub fn edited(mut self, input: &Input) -> Option<Self> {
        let request = match input {
            Input::Key(KeyCode::Esc) => return None,
            Input::Paste(pasted) => {
                let (pasted, (before, after)) = (pasted.replace("\r\n", "\n").replace('\r', "\n"), self.halves());
                let cursor = self.line.cursor() + pasted.chars().count();
                self.line = Line::new([before, &pasted, after].concat()).with_cursor(cursor);
                return Some(self);
            }
            Input::Key(KeyCode::Char(letter)) => InputRequest::InsertChar(*letter),
            Input::Key(KeyCode::Backspace) | Input::Control('h') => InputRequest::DeletePrevChar,
            Input::Key(KeyCode::Delete) => InputRequest::DeleteNextChar,
            Input::Key(KeyCode::Left) => InputRequest::GoToPrevChar,
            Input::Key(KeyCode::Right) => InputRequest::GoToNextChar,
            Input::Key(KeyCode::Home) | Input::Control('a') => InputRequest::GoToStart,
            Input::Key(KeyCode::End) | Input::Control('e') => InputRequest::GoToEnd,
            Input::Control('w') => InputRequest::DeletePrevWord,
            Input::Control('u') => InputRequest::DeleteLine,
            Input::Control('k') => InputRequest::DeleteTillEnd,
            _ => return Some(self),
        };
        self.line.handle(request);
        Some(self)
    }

    /// Exactly `count` rows, among them the cursor's.
    pub fn rows(&self, count: usize, width: usize) -> Vec<String> {
        let (before, after) = self.halves();
        let rows = paragraph(Style::new(), "> ", &format!("{before}{CURSOR}{after}"), width);
        let cursor_row = rows.iter().position(|row| row.contains(CURSOR)).unwrap_or(0);
        let from_cursor = rows.into_iter().skip((cursor_row + 1).saturating_sub(count));
        from_cursor.chain(std::iter::repeat(String::new())).take(count).collect()
    }

    fn halves(&self) -> (&str, &str) {
        let text = self.line.value();
        text.split_at(text.char_indices().nth(self.line.cursor()).map_or(text.len(), |(at, _)| at))
    }
}
