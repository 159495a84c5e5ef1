//! The `clv-hook` executable.

mod daemon_unavailable;
mod wire;
