//! What we keep on disk: private, written atomically, and with a format version.

pub mod atomic;
pub mod devices;
mod document;
mod folders;

pub use document::Document;
pub use folders::Folders;
