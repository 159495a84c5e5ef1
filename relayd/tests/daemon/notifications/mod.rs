//! Messages and warnings that are sent to devices.

mod mcp_tools;
mod missing_hook;
mod notify;
mod push_status;
mod redelivery;
