//! The relay under a made-up clock.

mod alerts;
mod answers;
mod cards;
mod devices;
mod interleavings;
mod policy;
pub mod samples;
mod world;
