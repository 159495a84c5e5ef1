//! The fuzz targets. An input is a [script](world) for a daemon in this process, or else a settings file.

pub mod clock;
mod connection;
mod hook;
mod memory;
mod mutate;
mod oracles;
mod seeds;
mod settings;
mod world;

use clv::store::devices::App;
pub use mutate::Mutator;
use serde_json::Value;

pub struct Target {
    pub name: &'static str,
    subject: Subject,
}

#[derive(Clone, Copy)]
enum Subject {
    Claude,
    /// `TOKEN` is paired for this app.
    Device(App),
    Settings,
}

pub static ALL: [Target; 11] = [
    Target { name: "hook-framing", subject: Subject::Claude },
    Target { name: "hook-events", subject: Subject::Claude },
    Target { name: "transcript", subject: Subject::Claude },
    Target { name: "clairvoyant-1", subject: Subject::Device(App::Rokid) },
    Target { name: "clairvoyant-2", subject: Subject::Device(App::Client) },
    Target { name: "hermes-socket", subject: Subject::Device(App::Hermes) },
    Target { name: "hermes-http", subject: Subject::Device(App::Hermes) },
    Target { name: "omi", subject: Subject::Device(App::Omi) },
    Target { name: "bobby", subject: Subject::Device(App::Pebble) },
    Target { name: "xiaozhi", subject: Subject::Device(App::Xiaozhi) },
    Target { name: "settings", subject: Subject::Settings },
];

impl Target {
    /// Panics if the input shows a fault. Says how many prompts it allowed.
    pub fn run(&self, input: &[u8]) -> usize {
        memory::bounded(input.len(), || match self.subject {
            Subject::Claude => world::play(input, None),
            Subject::Device(app) => world::play(input, Some(app)),
            Subject::Settings => {
                str::from_utf8(input).into_iter().for_each(settings::check);
                0
            }
        })
    }

    /// A xiaozhi box answers by voice, and no recogniser runs here.
    pub fn can_allow(&self) -> bool {
        matches!(self.subject, Subject::Device(app) if app != App::Xiaozhi)
    }
}

/// `Null` for what is not JSON.
pub fn json(bytes: &[u8]) -> Value {
    serde_json::from_slice(bytes).unwrap_or_default()
}
