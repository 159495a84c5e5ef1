//! The operating system.

pub mod process;
pub mod terminal;
pub mod watcher;
