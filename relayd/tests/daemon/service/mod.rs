//! `clv setup`, the service and `clv uninstall`. Service managers are stand-ins here.

mod machine;
mod macos;
mod managers;
mod mcp;
mod node_relay;
mod read_only;
mod registration;
mod setup;
mod upgrades_and_faults;
