//! The conversation under a made-up clock.

mod answers;
mod buttons;
mod echoes;
mod interleavings;
mod overhearing;
mod phrases;
mod rules;
mod world;
