//! A model by its name or its file. Names are fetched from Hugging Face, once.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, bail, ensure};

use crate::cli::output::say;
use crate::store::Folders;

pub const USUAL_PIPER_VOICE: &str = "en_US-ljspeech-medium";
const HUB: &str = "https://huggingface.co";

pub fn folder(folders: &Folders) -> PathBuf {
    folders.data.join("models")
}

pub fn whisper(model: &str, folders: &Folders) -> Result<PathBuf> {
    if let Some(file) = own_file(model, ".bin")? {
        return Ok(file);
    }
    fetch(&format!("ggerganov/whisper.cpp/resolve/main/ggml-{model}.bin"), "--model", folders)
}

pub fn piper(voice: &str, folders: &Folders) -> Result<PathBuf> {
    if let Some(file) = own_file(voice, ".onnx")? {
        return Ok(file);
    }
    let [locale, name, quality] = voice.split('-').collect::<Vec<_>>()[..] else {
        bail!("Piper's voices have names such as {USUAL_PIPER_VOICE}, which {voice:?} is not");
    };
    let language = locale.split('_').next().unwrap_or_default();
    let path = format!("rhasspy/piper-voices/resolve/main/{language}/{locale}/{name}/{quality}/{voice}.onnx");
    fetch(&format!("{path}.json"), "--voice", folders)?;
    fetch(&path, "--voice", folders)
}

/// `None` for a name.
fn own_file(given: &str, extension: &str) -> Result<Option<PathBuf>> {
    if given.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c)) && !given.ends_with(extension) {
        return Ok(None);
    }
    ensure!(Path::new(given).is_file(), "there is no file {given}");
    Ok(Some(std::path::absolute(given)?))
}

/// Downloads with curl, which knows the user's proxy and certificates, and draws the progress bar.
fn fetch(path: &str, flag: &str, folders: &Folders) -> Result<PathBuf> {
    let name = path.rsplit('/').next().unwrap_or(path);
    let (file, partial) = (folder(folders).join(name), folder(folders).join(format!("{name}.part")));
    if file.exists() {
        return Ok(file);
    }
    Folders::make_private(&folder(folders))?;
    // Hugging Face's own tools read the same variable.
    let url = format!("{}/{path}", env::var("HF_ENDPOINT").as_deref().unwrap_or(HUB).trim_end_matches('/'));
    say(format_args!("Fetching {url}"))?;
    let by_hand = format!("or get the file yourself and give it as {flag}");
    let mut curl = Command::new("curl");
    curl.args(["--fail", "--location", "--proto-redir", "=https", "--progress-bar", "--output"]).arg(&partial);
    let status =
        curl.args(["--url", &url]).status().with_context(|| format!("cannot run curl; install it, {by_hand}"))?;
    if !status.success() {
        let _ = fs::remove_file(&partial);
        bail!("cannot fetch {name}; check its name and try again, {by_hand}");
    }
    fs::rename(&partial, &file)?;
    Ok(file)
}
