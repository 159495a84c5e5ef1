//! What is particular to one kind of device or its protocol.

mod hermes_http;
mod hermes_outbox;
mod hermes_photos;
mod hermes_prompts;
mod hermes_queries;
mod omi;
mod pebble;
mod protocol_examples;
mod rokid_sessions;
