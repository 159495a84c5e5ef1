//! Sessions: how they are listed, watched and sent follow-ups.

mod background_jobs;
mod follow_ups;
mod ids_and_names;
mod joining_and_resuming;
mod lifecycle;
mod live_events;
mod recent;
mod recorded_sessions;
pub mod remote_machines;
mod stopping;
mod transcript_files;
#[cfg(target_os = "linux")]
mod typing_queue;
