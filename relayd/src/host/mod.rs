//! The operating system.

pub mod executable;
pub mod firewall;
pub mod idle;
pub mod process;
pub mod program;
pub mod service;
pub mod terminal;
pub mod thread;
pub mod warnings;
pub mod watcher;
