//! All that knows Claude Code.

mod always;
mod auto_mode;
mod background;
mod calls;
mod discovery;
mod facts;
mod files;
mod follow_up;
mod form;
mod hook_check;
mod hook_input;
mod hook_run;
mod inbox;
pub mod installer;
pub mod launcher;
mod modes;
mod own_files;
mod piece;
mod reply;
mod session;
mod sessions;
pub mod settings;
mod shell;
mod story;
mod title;
mod todos;
mod tools;
mod trace;
mod transcript;
mod typed;
mod typing;
pub mod work;

use clv_core::agent::AgentNames;

pub use own_files::own_files;
pub use sessions::start;
pub use trace::{caller, find_conversation, trace};

pub const NAMES: AgentNames = AgentNames { short: "Claude", product: "Claude Code" };
pub const PLAN_MODES: [(&str, &str); 3] =
    [("default", "ask before each edit"), ("acceptEdits", "accept all edits"), ("auto", "auto mode")];
