//! `clv setup`, the service and `clv uninstall`. Service managers are stand-ins here.

#[path = "../common/mod.rs"]
mod common;
mod machine;
mod managers;
mod mcp;
mod node_relay;
mod read_only;
mod registration;
mod setup;
mod upkeep;
