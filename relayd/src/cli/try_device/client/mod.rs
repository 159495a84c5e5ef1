//! A client of protocol 2: `view` is what the daemon has told us, `controls` turns keys into messages, and `screen` draws.

mod card;
mod controls;
mod editor;
mod screen;
mod story;
#[cfg(test)]
mod tests;
mod view;

pub use screen::frame;
