//! A client of protocol 2.
//!
//! `view` is what the daemon has told us. A script (`auto`) answers from that alone. For a person
//! (`by_hand`), `controls` turns keys into messages and `screen` draws; neither does any I/O.

pub mod auto;
pub mod by_hand;
mod card;
mod controls;
mod editor;
mod screen;
mod story;
#[cfg(test)]
mod tests;
mod view;
mod wire;
