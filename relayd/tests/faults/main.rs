//! Killed commands, a failing disk, shortages, a clock that jumps, and panics. Each case ends with a prompt answered.
//!
//! `scripts/test endurance` runs these, and `scripts/soak` runs them at full size. Limits, mounts and clocks
//! change only for the processes that a test starts.

#[path = "../common/mod.rs"]
mod common;

mod clock;
mod disk;
mod hangs;
mod kills;
mod locks;
// A release build has no way to ask for one.
#[cfg(debug_assertions)]
mod panics;
mod revokes;
mod shortages;
mod sockets;
mod support;
