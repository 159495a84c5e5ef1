//! The `[voice]` table of `config.toml`, which `clv voice setup` writes.

use std::path::PathBuf;

use serde::{Deserialize, Deserializer, Serialize};

use super::file;
use crate::host::base_url::BaseUrl;

/// Programs are named by their whole path, as a service has another PATH than a terminal.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    #[serde(deserialize_with = "file")]
    pub ffmpeg: PathBuf,
    /// The code of the language that the user speaks, or `auto`.
    pub language: String,
    pub listen: Option<Recogniser>,
    pub speak: Option<Speaker>,
}

impl Default for Settings {
    fn default() -> Self {
        Self { ffmpeg: "ffmpeg".into(), language: "en".into(), listen: None, speak: None }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "engine", rename_all = "snake_case", deny_unknown_fields)]
pub enum Recogniser {
    Whisper {
        #[serde(deserialize_with = "file")]
        program: PathBuf,
        #[serde(deserialize_with = "file")]
        model: PathBuf,
    },
    Endpoint(Endpoint),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "engine", rename_all = "snake_case", deny_unknown_fields)]
pub enum Speaker {
    Say {
        #[serde(deserialize_with = "file")]
        program: PathBuf,
        voice: Option<String>,
    },
    Piper {
        #[serde(deserialize_with = "file")]
        program: PathBuf,
        #[serde(deserialize_with = "file")]
        model: PathBuf,
    },
    Espeak {
        #[serde(deserialize_with = "file")]
        program: PathBuf,
        voice: Option<String>,
    },
    Endpoint(Endpoint),
}

/// A server with OpenAI's audio API.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Endpoint {
    /// Up to `audio/`, so most often ending in `/v1`.
    pub url: BaseUrl,
    pub model: String,
    pub voice: Option<String>,
    /// The key stays out of a file that people share with their dotfiles.
    #[serde(default, deserialize_with = "some_file")]
    pub key_file: Option<PathBuf>,
}

fn some_file<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<PathBuf>, D::Error> {
    file(deserializer).map(Some)
}

impl Settings {
    /// Every program, model and key that is named.
    pub fn files(&self) -> Vec<&PathBuf> {
        let listening = self.listen.iter().flat_map(Recogniser::files);
        [&self.ffmpeg].into_iter().chain(listening).chain(self.speak.iter().flat_map(Speaker::files)).collect()
    }
}

impl Recogniser {
    pub fn name(&self) -> &str {
        match self {
            Self::Whisper { .. } => "whisper.cpp",
            Self::Endpoint(_) => "an endpoint",
        }
    }

    pub fn files(&self) -> Vec<&PathBuf> {
        match self {
            Self::Whisper { program, model } => vec![program, model],
            Self::Endpoint(endpoint) => endpoint.key_file.iter().collect(),
        }
    }
}

impl Speaker {
    pub fn name(&self) -> &str {
        match self {
            Self::Say { .. } => "say",
            Self::Piper { .. } => "Piper",
            Self::Espeak { .. } => "espeak-ng",
            Self::Endpoint(_) => "an endpoint",
        }
    }

    pub fn files(&self) -> Vec<&PathBuf> {
        match self {
            Self::Say { program, .. } | Self::Espeak { program, .. } => vec![program],
            Self::Piper { program, model } => vec![program, model],
            Self::Endpoint(endpoint) => endpoint.key_file.iter().collect(),
        }
    }
}
