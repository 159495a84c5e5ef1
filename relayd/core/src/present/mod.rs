//! What is asked, as words, and those words fitted to a device. Pure.

pub mod accident;
mod ask;
pub mod diff;
mod flag;
pub mod form;
pub mod message;
mod notification;
mod paged;
pub mod pages;
mod presentation;
#[doc(hidden)]
pub mod samples;
mod shorten;
pub mod spoken;
pub mod text;
pub mod words;

pub use ask::{Action, Argument, Ask, Choice, FilePath, Grant, Lasting, Question, ToolCall};
pub use flag::Flag;
pub use presentation::{Always, Capabilities, Presentation, Request, present};
