//! Transcripts. Their format is internal to Claude Code, so approval never depends on them.

mod history;
mod line;
mod reader;
mod tail;

pub use line::TranscriptLine;
pub use reader::{CatchUp, Reader, Reading};
pub use tail::{Progress, Tail};
