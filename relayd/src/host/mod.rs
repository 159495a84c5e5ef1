//! The operating system.

pub mod addresses;
pub mod base_url;
pub mod checkout;
pub mod clock;
pub mod descriptors;
pub mod executable;
pub mod files;
pub mod firewall;
pub mod idle;
pub mod local_socket;
pub mod macos;
pub mod memory;
pub mod own_terminal;
pub mod power;
pub mod process;
pub mod program;
pub mod random;
pub mod recovery;
pub mod terminal;
pub mod thread;
pub mod tmux;
pub mod warnings;
pub mod watcher;
pub mod when;
