//! Which programs listen and speak: those asked for, else those in use, else the best that are installed.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use super::models;
use crate::config::voice::{Endpoint, Recogniser, Settings, Speaker};
use crate::host::base_url::BaseUrl;
use crate::host::program;
use crate::store::Folders;

const GET_FFMPEG: &str = "install it with `brew install ffmpeg` or `apt install ffmpeg`";
const GET_WHISPER: &str = "install whisper.cpp (`brew install whisper-cpp`, or from conda-forge or its source), \
    or give a server as --listen-url";
const GET_SPEAKER: &str =
    "install Piper (`pipx install piper-tts`) or espeak-ng (`apt install espeak-ng`), or give a server as --speak-url";

#[derive(clap::Args)]
pub struct VoiceOptions {
    /// A whisper.cpp model's name or file, or the endpoint's model [default: base.en, or base for other languages]
    #[arg(long, value_name = "NAME|FILE")]
    model: Option<String>,
    /// The language that you speak, as a code, or `auto`. Yes and no are always English [default: en]
    #[arg(long, value_name = "CODE")]
    language: Option<String>,
    /// The program that speaks [default: the first of these that is installed]
    #[arg(long, value_enum, conflicts_with = "speak_url")]
    speaker: Option<SpeakerProgram>,
    /// The speaker's voice: a name, or for Piper also an .onnx file
    #[arg(long, value_name = "NAME|FILE")]
    voice: Option<String>,
    /// Send recordings to this OpenAI-compatible server, in place of whisper.cpp
    #[arg(long, value_name = "URL")]
    listen_url: Option<BaseUrl>,
    /// Send prompts and replies to this OpenAI-compatible server, to be spoken
    #[arg(long, value_name = "URL")]
    speak_url: Option<BaseUrl>,
    /// The model at --speak-url [default: tts-1]
    #[arg(long, value_name = "NAME", requires = "speak_url")]
    speak_model: Option<String>,
    /// A file that holds the key for the servers that are named beside it
    #[arg(long, value_name = "FILE")]
    key_file: Option<PathBuf>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum SpeakerProgram {
    Say,
    Piper,
    Espeak,
}

pub fn choose(options: &VoiceOptions, before: &Settings, folders: &Folders) -> Result<Settings> {
    let has_server = options.listen_url.is_some() || options.speak_url.is_some();
    ensure!(options.key_file.is_none() || has_server, "--key-file goes with --listen-url or --speak-url");
    let language = options.language.as_ref().unwrap_or(&before.language).trim().to_ascii_lowercase();
    let ffmpeg = which::which(&before.ffmpeg).or_else(|_| find("ffmpeg", GET_FFMPEG))?;
    let is_there = |files: Vec<&PathBuf>| files.iter().all(|file| file.exists());

    let asks_for_recogniser = options.model.is_some() || options.listen_url.is_some();
    // A model for English knows nothing else.
    let knows_language = |it: &Recogniser| language == before.language || matches!(it, Recogniser::Endpoint(_));
    let listen = match before.listen.clone() {
        Some(kept) if !asks_for_recogniser && is_there(kept.files()) && knows_language(&kept) => kept,
        _ => recogniser(options, before, &language, folders)?,
    };
    let asks_for_speaker = options.speaker.is_some() || options.speak_url.is_some();
    let speak = match before.speak.clone().filter(|it| !asks_for_speaker && is_there(it.files())) {
        Some(kept) => with_voice(kept, options.voice.as_deref(), folders)?,
        None => speaker(options, folders)?,
    };
    Ok(Settings { ffmpeg, language, listen: Some(listen), speak: Some(speak) })
}

fn find(name: &str, remedy: &str) -> Result<PathBuf> {
    which::which(name).ok().with_context(|| format!("{name} is not on your PATH; {remedy}"))
}

fn endpoint(url: &BaseUrl, model: &str, voice: Option<String>, options: &VoiceOptions) -> Result<Endpoint> {
    let key_file = options.key_file.as_ref().map(std::path::absolute).transpose()?;
    Ok(Endpoint { url: url.clone(), model: model.into(), voice, key_file })
}

fn recogniser(options: &VoiceOptions, before: &Settings, language: &str, folders: &Folders) -> Result<Recogniser> {
    if let Some(url) = &options.listen_url {
        let model = options.model.as_deref().unwrap_or("whisper-1");
        return Ok(Recogniser::Endpoint(endpoint(url, model, None, options)?));
    }
    let program = match &before.listen {
        Some(Recogniser::Whisper { program, .. }) if program.exists() => program.clone(),
        _ => find("whisper-cli", GET_WHISPER)?,
    };
    let usual = if language == "en" { "base.en" } else { "base" };
    Ok(Recogniser::Whisper { program, model: models::whisper(options.model.as_deref().unwrap_or(usual), folders)? })
}

fn speaker(options: &VoiceOptions, folders: &Folders) -> Result<Speaker> {
    if let Some(url) = &options.speak_url {
        let model = options.speak_model.as_deref().unwrap_or("tts-1");
        return Ok(Speaker::Endpoint(endpoint(url, model, options.voice.clone(), options)?));
    }
    // Debian's `piper` sets up gaming mice, and its `say` is GNUstep's.
    let has_piper = || program::ask("piper", &["--help"]).is_some_and(|help| help.contains("--model"));
    let best = || match () {
        () if cfg!(target_os = "macos") => SpeakerProgram::Say,
        () if has_piper() => SpeakerProgram::Piper,
        () => SpeakerProgram::Espeak,
    };
    let voice = options.voice.clone();
    Ok(match options.speaker.unwrap_or_else(best) {
        SpeakerProgram::Say => Speaker::Say { program: find("say", "it comes with macOS")?, voice },
        SpeakerProgram::Espeak => Speaker::Espeak { program: find("espeak-ng", GET_SPEAKER)?, voice },
        SpeakerProgram::Piper => Speaker::Piper {
            program: find("piper", GET_SPEAKER)?,
            model: models::piper(voice.as_deref().unwrap_or(models::USUAL_PIPER_VOICE), folders)?,
        },
    })
}

fn with_voice(mut speaker: Speaker, wanted: Option<&str>, folders: &Folders) -> Result<Speaker> {
    match (&mut speaker, wanted) {
        (_, None) => {}
        (Speaker::Piper { model, .. }, Some(wanted)) => *model = models::piper(wanted, folders)?,
        (Speaker::Say { voice, .. } | Speaker::Espeak { voice, .. } | Speaker::Endpoint(Endpoint { voice, .. }), _) => {
            *voice = wanted.map(str::to_owned);
        }
    }
    Ok(speaker)
}
