//! A session's work, which a device must ask for.

mod calls;
mod facts;
mod history;
mod limits;
