//! What the hook and the daemon must agree on: where the socket is, and what travels over it.

pub mod place;
pub mod wire;
