//! The Clairvoyant daemon and command line. `docs/architecture.md` follows a prompt through it.

pub mod claude;
pub mod cli;
pub mod conversation;
pub mod daemon;
pub mod dashboard;
pub mod devices;
pub mod host;
mod json;
pub mod mcp;
pub mod net;
pub mod present;
pub mod privacy;
pub mod push;
pub mod relay;
pub mod store;
pub mod voice;
