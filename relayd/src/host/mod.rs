//! The operating system.

pub mod executable;
pub mod idle;
pub mod process;
pub mod service;
pub mod terminal;
pub mod watcher;
