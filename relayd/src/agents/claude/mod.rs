//! All that knows Claude Code.

mod always;
mod auto_mode;
mod background;
mod calls;
mod checkout;
mod discovery;
mod files;
mod form;
mod hook_check;
mod hook_input;
mod inbox;
pub mod installer;
mod links;
mod modes;
mod origin;
mod reply;
mod request;
mod session;
mod sessions;
pub mod settings;
mod story;
mod title;
mod todos;
mod tools;
mod trace;
mod transcript;
mod typed;
mod workplace;

use clv_core::agent::AgentNames;
pub use inbox::InboxRequest;
pub use origin::Machine;
pub use sessions::Sessions;
pub use trace::{caller, named, trace};

pub const NAMES: AgentNames = AgentNames { short: "Claude", product: "Claude Code" };
pub const PLAN_MODES: [(&str, &str); 3] =
    [("default", "ask before each edit"), ("acceptEdits", "accept all edits"), ("auto", "auto mode")];
