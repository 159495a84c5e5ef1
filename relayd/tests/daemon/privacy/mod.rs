//! What must not leave the machine, or reach its other users.

mod pause;
mod private_sessions;
mod secrets;
