//! The hook and the daemon as their users meet them: real executables, sockets and terminals.
//!
//! These tests mostly wait. They share one binary because cargo runs binaries one after another.

#[path = "../common/mod.rs"]
mod common;

mod changes;
mod cli;
mod devices;
mod hook;
mod install_hook;
mod network;
mod notifications;
mod privacy;
mod prompts;
mod service;
mod sessions;
mod work;
