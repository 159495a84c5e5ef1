//! Claude Code's input box, as read from the screen.

use crate::host::tmux::Screen;

pub const RULE: &str = "──";
const MORE_ABOVE: char = '↑';
const PROMPT: &str = "❯";
const SHELL_PROMPT: &str = "!";
const PROMPT_WIDTH: usize = 2;
const STASH_NOTICE: &str = "stashed";
const PICTURE: &str = "[Image#";

#[derive(Clone, PartialEq, Eq)]
pub struct InputBox {
    /// As drawn, so it may be a placeholder, or only the end of a long text.
    pub text: String,
    pub is_shell_mode: bool,
    pub is_cursor_at_start: bool,
    pub has_stash: bool,
}

impl InputBox {
    /// `None` unless the cursor is in it, as it is not in a search, the transcript's view or an editor.
    pub fn on(screen: &Screen) -> Option<Self> {
        let (above, below) = screen.rows.split_at_checked(screen.cursor_row)?;
        let top = above.iter().rposition(|row| row.starts_with(RULE))?;
        let bottom = screen.cursor_row + below.iter().position(|row| row.starts_with(RULE)).filter(|&at| at > 0)?;
        let drawn = screen.rows[top + 1..bottom].join("\n");
        // A long text scrolls its prompt out of view.
        let is_scrolled = above[top].contains(MORE_ABOVE);
        let text = drawn.strip_prefix(PROMPT).or(drawn.strip_prefix(SHELL_PROMPT)).or(is_scrolled.then_some(&drawn))?;
        Some(Self {
            text: text.trim().to_owned(),
            is_shell_mode: drawn.starts_with(SHELL_PROMPT),
            is_cursor_at_start: !is_scrolled && screen.cursor_row == top + 1 && screen.cursor_column == PROMPT_WIDTH,
            has_stash: above[..top].last().is_some_and(|row| row.ends_with(STASH_NOTICE)),
        })
    }

    /// Whether it ends as `text` does and holds nothing else. Only ASCII is compared: a terminal may redraw the rest.
    pub fn shows(&self, text: &str) -> bool {
        let ascii = |text: &str| text.replace(|c: char| !c.is_ascii_graphic(), "");
        let drawn = ascii(&self.text);
        let after_pictures = drawn.rsplit_once(PICTURE).and_then(|(_, rest)| rest.split_once(']'));
        let end = after_pictures.map_or(&*drawn, |(_, end)| end);
        // A command is followed by a hint at its arguments.
        let is_hinted = text.starts_with('/') && self.text.strip_prefix(text).is_some_and(|it| it.starts_with("  "));
        let is_written = !self.is_shell_mode && !self.is_cursor_at_start && !self.text.is_empty();
        is_written && (is_hinted || ascii(text).ends_with(end))
    }
}
