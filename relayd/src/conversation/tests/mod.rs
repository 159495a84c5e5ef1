//! The conversation under a made-up clock.

mod interleavings;
mod phrases;
mod rules;
mod world;
