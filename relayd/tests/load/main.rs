//! The daemon under load: `scripts/test endurance` runs these in their quick form, and `scripts/soak` at full size.

// They read /proc.
#![cfg(target_os = "linux")]

#[path = "../common/mod.rs"]
mod common;

mod crowds;
mod frames;
mod payloads;
mod rig;
mod soak;
mod stalls;
