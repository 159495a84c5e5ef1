//! The Clairvoyant daemon and command line. `docs/architecture.md` follows a prompt through it.

pub mod agents;
pub mod cli;
pub mod config;
pub mod control;
pub mod daemon;
pub mod dashboard;
pub mod devices;
pub mod finding;
pub mod git;
pub mod host;
mod json;
pub mod mcp;
pub mod net;
pub mod privacy;
pub mod push;
pub mod service_manager;
pub mod services;
pub mod stable_name;
pub mod store;
pub mod tailscale;
pub mod voice;
