//! The device port, and who gets in there.

mod authentication;
mod certificates;
mod device_port;
mod revoking;
mod transports;
mod unreadable_device_list;
