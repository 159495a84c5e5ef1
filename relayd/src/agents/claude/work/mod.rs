//! Reads a session's work from its transcripts, when a device asks. All of it blocks.

mod edits;
mod report;

pub use edits::edits;
