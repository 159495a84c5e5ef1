//! Follow-ups that are typed into a session's terminal, so that the model takes them as the user's own words.

mod attach;
mod input_box;
mod keyboard;
mod queue;
pub mod text;
mod typist;

pub use attach::Job;
pub use keyboard::{Route, Target};
pub use queue::TypingQueue;
pub use typist::{SettingsFiles, check_route, type_message};
