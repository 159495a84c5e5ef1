//! What is different in a working tree, by the `git` program. All of it blocks.
//!
//! An agent may have written the repository's configuration, which can name programs to run. `repository.rs` says how
//! git is kept from them.

mod listing;
mod moved;
mod program;
mod repository;
mod snapshot;
pub mod worktree;

pub use listing::{Entry, Listing};
pub use repository::{Hidden, Repository};
pub use snapshot::Snapshot;
