//! The stock Rokid app. `glasses` is what it would show, and either a person (`by_hand`, looking at
//! `screen`) or a script (`auto`) works it.

pub mod auto;
pub mod by_hand;
mod glasses;
mod screen;
