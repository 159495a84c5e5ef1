//! The messages of `docs/protocol.md`, for the daemon, `clv try` and, as generated TypeScript, the pages.
//!
//! A field with no value is left out, as some JSON libraries read `null` as text.

mod client;
mod request;
mod server;
mod starting;
#[cfg(test)]
mod typescript;
pub mod v1;
mod work;

pub use client::*;
pub use request::*;
pub use server::*;
pub use starting::*;
pub use work::*;

/// One of this module's messages, on one line.
pub fn to_json(message: &impl serde::Serialize) -> String {
    serde_json::to_string(message).expect("every key of a message is a string")
}
