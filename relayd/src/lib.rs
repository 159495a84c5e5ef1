//! The Clairvoyant daemon and command line. `docs/architecture.md` follows a prompt through it.

pub mod claude;
pub mod cli;
pub mod daemon;
pub mod net;
pub mod store;
