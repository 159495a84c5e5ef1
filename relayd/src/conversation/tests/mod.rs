//! The conversation under a made-up clock.

mod interleavings;
mod overhearing;
mod phrases;
mod rules;
mod world;
