//! All that knows Claude Code.

mod always;
mod calls;
mod files;
mod hook_input;
mod reply;
mod session;
mod sessions;
pub mod settings;
mod tools;
mod transcript;

pub use sessions::Sessions;
