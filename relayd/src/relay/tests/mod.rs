//! The relay under a made-up clock.

mod interleavings;
mod policy;
mod world;
