//! The network: this machine's addresses, and the port that devices connect to.

pub mod addresses;
