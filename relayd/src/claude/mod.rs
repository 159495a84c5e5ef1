//! All that knows Claude Code.

pub mod settings;
