//! The stock Rokid app: `glasses` is what it would show and send, and `screen` draws that.

mod card;
mod glasses;
mod screen;

pub use screen::frame;
