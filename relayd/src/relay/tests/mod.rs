//! The relay under a made-up clock.

mod alerts;
mod interleavings;
mod policy;
mod world;
