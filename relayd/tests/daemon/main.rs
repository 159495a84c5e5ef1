//! The hook and the daemon as their users meet them: real executables, sockets and terminals.

#[path = "../common/mod.rs"]
mod common;

mod admission;
mod always;
mod answers;
mod cards;
mod config;
mod desk;
mod hidden;
mod history;
mod hook;
mod network;
mod pages;
mod pause;
mod secrets;
mod sessions;
mod starting;
mod trouble;
