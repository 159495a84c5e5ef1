//! What is asked, as words, and those words fitted to a screen. Pure.

mod ask;
pub mod diff;
pub mod message;
pub mod pages;
pub mod spoken;
pub mod text;
pub mod words;

pub use ask::{Action, Argument, Ask, Choice, FilePath, Grant, Lasting, PLAN_MODES, Question, ToolCall};
