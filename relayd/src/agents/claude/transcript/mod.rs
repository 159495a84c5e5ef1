//! Transcripts. Their format is internal to Claude Code, so approval never depends on them.

mod bookmark;
mod file;
mod history;
mod line;
mod reader;
mod tail;

pub use bookmark::{bookmark, find_bookmark};
pub use file::{RawLine, TranscriptFile};
pub use line::TranscriptLine;
pub use reader::{CatchUp, Reader, Reading};
pub use tail::{Progress, Tail};
