//! Follow-ups that are typed into a session's terminal, so that the model takes them as the user's own words.

mod input_box;
mod keyboard;
mod queue;
pub mod text;
mod typist;

pub use keyboard::Keyboard;
pub use queue::TypingQueue;
pub use typist::{SettingsFiles, check_route, type_message};
