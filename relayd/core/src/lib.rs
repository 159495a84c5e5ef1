//! The rules for prompts, sessions and conversations, as state machines: events and the time go in, and effects come out.
//!
//! Nothing here does I/O, reads a clock or names an agent.

#![cfg_attr(test, allow(clippy::disallowed_methods, reason = "a test needs a first instant"))]

pub mod agent;
pub mod conversation;
pub mod present;
pub mod protocol;
pub mod relay;
