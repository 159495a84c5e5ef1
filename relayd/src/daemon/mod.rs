//! Wires the other modules together.

pub mod control;
