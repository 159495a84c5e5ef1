//! What we keep on disk: private, written atomically, and with a format version.

pub mod atomic;
pub mod certificate;
pub mod device_name;
pub mod devices;
mod document;
mod folders;
pub mod history;
pub mod identities;
pub mod lock;
pub mod outbox;
pub mod pause;
pub mod photos;
pub mod push;
pub mod recent;
pub mod remotes;
pub mod revocations;
pub mod rolling;
pub mod started;
mod token_hash;

pub use document::Document;
pub use folders::Folders;
