//! Transcripts. Their format is internal to Claude Code, so approval never depends on them.

mod line;
mod tail;

pub use line::Line;
pub use tail::{Progress, Tail};
