//! The operating system.

pub mod clock;
pub mod descriptors;
pub mod executable;
pub mod firewall;
pub mod idle;
pub mod memory;
pub mod names;
pub mod power;
pub mod process;
pub mod program;
pub mod random;
pub mod recovery;
pub mod service;
pub mod tailscale;
pub mod terminal;
pub mod thread;
pub mod warnings;
pub mod watcher;
pub mod when;
