//! The hook and the daemon as their users meet them: real executables, sockets and terminals.

#[path = "../common/mod.rs"]
mod common;

mod admission;
mod always;
mod answers;
mod cards;
mod certificates;
mod config;
mod desk;
mod follow_ups;
mod hermes;
mod hermes_http;
mod hermes_outbox;
mod hermes_photos;
mod hermes_prompts;
mod hidden;
mod history;
mod hook;
mod joining;
mod lives;
mod lock_out;
mod mcp;
mod network;
mod notify;
mod omi;
mod pages;
mod pause;
mod pebble;
mod privacy;
mod prompts;
mod protocol_page;
mod questions;
mod remotes;
mod replay;
mod revoking;
mod secrets;
mod sessions;
mod shown;
mod starting;
mod story;
mod terminal_client;
mod transcripts;
mod transports;
mod trouble;
