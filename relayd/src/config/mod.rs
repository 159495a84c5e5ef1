//! `config.toml`: what flags and variables set, for a daemon that a service manager starts.

mod edit;
pub mod ntfy;
pub mod voice;

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde::de::Error as _;
use serde::{Deserialize, Deserializer};
use toml_edit::{Document, TableLike};

use crate::host::base_url::BaseUrl;
use crate::host::{addresses, when};
use crate::net::tls::TlsFiles;
use crate::store::Folders;
use crate::tailscale::Mode;
use clv_core::conversation::Listening;
use clv_core::relay::keep_awake::Limits;

/// `docs/config.md` describes each key.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    #[serde(deserialize_with = "host")]
    pub host: Option<String>,
    #[serde(deserialize_with = "port")]
    pub port: Option<u16>,
    #[serde(deserialize_with = "url")]
    pub advertise_url: Option<BaseUrl>,
    #[serde(deserialize_with = "tailscale")]
    pub tailscale: Mode,
    #[serde(deserialize_with = "time_limit")]
    pub keep_awake: Option<Duration>,
    #[serde(deserialize_with = "percent")]
    pub battery_floor: Option<u8>,
    /// Sessions in these never reach a device.
    #[serde(deserialize_with = "folders")]
    pub private_folders: Vec<PathBuf>,
    #[serde(deserialize_with = "tls")]
    pub tls: Option<TlsFiles>,
    #[serde(deserialize_with = "omi")]
    pub omi: Listening,
    #[serde(deserialize_with = "ntfy_server")]
    pub ntfy_server: Option<String>,
    /// Whether a device may ask for a call's output and for the changes. It may unless this says no.
    pub show_output: Option<bool>,
    /// Whether a device may type as the user, and start sessions. It may unless this says no.
    pub type_and_start: Option<bool>,
    /// Lets a device name a Web Push endpoint on this machine, as tests do.
    pub push_to_loopback: bool,
    pub voice: voice::Settings,
}

impl Config {
    /// A missing file gives the defaults. A faulty one is an error: it may be what keeps a folder private.
    pub fn load(folders: &Folders) -> Result<Self> {
        let path = folders.config_file();
        match fs::read_to_string(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                // A link dangles when, say, a dotfiles repository is not there yet.
                let is_dangling = path.ancestors().any(|part| part.is_symlink() && !part.exists());
                ensure!(!is_dangling, "{} is behind a broken link; restore or remove the link", path.display());
                Ok(Self::default())
            }
            Err(error) if error.kind() == ErrorKind::InvalidData => {
                bail!("{} is not UTF-8; save it as UTF-8", path.display())
            }
            read => {
                let text = read.with_context(|| format!("cannot read {}", path.display()))?;
                Self::parse(&text).map_err(|error| anyhow!("{}, {error}", path.display()))
            }
        }
    }

    pub fn keep_awake(&self) -> Limits {
        let usual = Limits::default();
        Limits {
            time: self.keep_awake.unwrap_or(usual.time),
            battery_floor: self.battery_floor.unwrap_or(usual.battery_floor),
        }
    }

    /// Where new topics are made.
    pub fn ntfy_server(&self) -> &str {
        self.ntfy_server.as_deref().unwrap_or(ntfy::PUBLIC_SERVER)
    }

    fn parse(text: &str) -> Result<Self> {
        let explain = |offset: usize, message: &str| {
            let line = text[..offset].matches('\n').count();
            let quoted = clv_core::present::text::clipped(text.lines().nth(line).unwrap_or_default().trim(), 80);
            anyhow!("line {}: {}\n    {quoted}", line + 1, with_suggestion(message.trim()))
        };
        let document = Document::parse(text).map_err(|it| {
            let offset = it.span().map_or(0, |span| span.start);
            let line = text.lines().nth(text[..offset].matches('\n').count()).unwrap_or_default();
            explain(offset, &format!("{}{}", it.message().trim(), pasting_hint(line)))
        })?;
        let mut tidied = text.to_owned();
        tidy_keys(document.as_table(), &mut tidied);
        toml_edit::de::from_str(&tidied).map_err(|it| explain(it.span().map_or(0, |span| span.start), it.message()))
    }
}

/// What comes along from a web page or a chat, and is hard to tell from the parser's words.
fn pasting_hint(line: &str) -> &'static str {
    if line.contains("```") {
        "; remove the code fence"
    } else if line.contains(['“', '”', '‘', '’']) {
        "; use straight quotes"
    } else if line.contains(|c: char| c.is_whitespace() && !c.is_ascii()) {
        "; replace the no-break space with a plain one"
    } else {
        ""
    }
}

/// `Port` and `private-folders` mean what they say. Every offset stays as it was.
fn tidy_keys(table: &dyn TableLike, text: &mut String) {
    for (name, item) in table.iter() {
        if let Some(span) = table.key(name).and_then(|key| key.span()) {
            text.replace_range(span.clone(), &text[span].to_ascii_lowercase().replace('-', "_"));
        }
        if let Some(inner) = item.as_table_like() {
            tidy_keys(inner, text);
        }
    }
}

/// Serde says ``unknown field `a`, expected one of `b`, `c` ``.
fn with_suggestion(message: &str) -> String {
    let mut quoted = message.split('`').skip(1).step_by(2);
    let Some(unknown) = quoted.next().filter(|_| message.starts_with("unknown field")) else {
        return message.to_owned();
    };
    let known: Vec<_> = quoted.collect();
    let likeness = |key: &&&str| (strsim::jaro_winkler(unknown, key) * 100.0) as u8;
    match known.iter().max_by_key(likeness).filter(|closest| likeness(closest) >= 75) {
        Some(closest) => format!("unknown key `{unknown}`; did you mean `{closest}`?"),
        None => format!("unknown key `{unknown}`; the keys here are {}", known.join(", ")),
    }
}

/// Replaces serde's words for a wrong type with an example.
fn like<'de, T: Deserialize<'de>, D: Deserializer<'de>>(example: &str, deserializer: D) -> Result<T, D::Error> {
    T::deserialize(deserializer).map_err(|_| D::Error::custom(format!("bad value; write it like this: {example}")))
}

fn host<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<String>, D::Error> {
    let text: String = like("host = \"192.168.1.20\"", deserializer)?;
    addresses::parse_host(&text).map(Some).map_err(D::Error::custom)
}

fn ntfy_server<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<String>, D::Error> {
    let text: String = like("ntfy_server = \"https://ntfy.sh\"", deserializer)?;
    ntfy::parse_server(&text).map(Some).map_err(D::Error::custom)
}

fn port<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<u16>, D::Error> {
    like("port = 4317, with no quotes and at most 65535", deserializer)
}

fn url<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<BaseUrl>, D::Error> {
    let text: String = like("advertise_url = \"https://clv.example.com\"", deserializer)?;
    text.parse().map(Some).map_err(D::Error::custom)
}

/// A string in lower case, where `true` and `false` stand for "on" and "off".
fn word<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    Ok(match serde_json::Value::deserialize(deserializer)? {
        serde_json::Value::Bool(is_on) => if is_on { "on" } else { "off" }.into(),
        other => other.as_str().unwrap_or_default().trim().to_ascii_lowercase(),
    })
}

fn tailscale<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Mode, D::Error> {
    match word(deserializer)?.as_str() {
        "off" => Ok(Mode::Off),
        "serve" | "on" => Ok(Mode::Serve),
        "funnel" => Ok(Mode::Funnel),
        _ => Err(D::Error::custom(
            "bad value; write \"serve\" for your tailnet, \"funnel\" for the internet, or \"off\"",
        )),
    }
}

fn time_limit<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Duration>, D::Error> {
    match word(deserializer)?.as_str() {
        "on" => Ok(None),
        "off" => Ok(Some(Duration::ZERO)),
        time => when::duration(time)
            .map(Some)
            .ok_or_else(|| D::Error::custom("bad value; write a time such as \"2h\" or \"45m\", or \"off\"")),
    }
}

fn tls<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<TlsFiles>, D::Error> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields, expecting = "a table, with [tls] on a line of its own")]
    struct Table {
        #[serde(deserialize_with = "file")]
        certificate: PathBuf,
        #[serde(deserialize_with = "file")]
        key: PathBuf,
    }
    let Table { certificate, key } = Table::deserialize(deserializer)?;
    Ok(Some(TlsFiles { certificate, key }))
}

fn omi<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Listening, D::Error> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields, expecting = "a table, with [omi] on a line of its own")]
    struct Table {
        #[serde(default, deserialize_with = "wake_name")]
        name: Option<String>,
        #[serde(default, deserialize_with = "pause")]
        pause: Option<Duration>,
    }
    let Table { name, pause } = Table::deserialize(deserializer)?;
    Ok(Listening { name, pause: pause.unwrap_or(Listening::default().pause) })
}

fn wake_name<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<String>, D::Error> {
    let text = like::<String, _>("name = \"Jarvis\"", deserializer)?.trim().to_lowercase();
    let name = text.strip_prefix("hey ").unwrap_or(&text);
    let is_word = |word: &str| word.contains(char::is_alphanumeric) && !word.contains(',');
    match !name.is_empty() && name.split_whitespace().all(is_word) {
        true => Ok(Some(name.into())),
        false => Err(D::Error::custom("bad value; give one name that can be said, such as \"Jarvis\"")),
    }
}

fn pause<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Duration>, D::Error> {
    match when::duration(&word(deserializer)?) {
        Some(pause) if pause <= Duration::from_secs(10) => Ok(Some(pause)),
        _ => Err(D::Error::custom("bad value; write a time of up to 10 seconds, such as \"3s\"")),
    }
}

fn percent<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<u8>, D::Error> {
    match like("battery_floor = 20, in percent", deserializer)? {
        percent @ ..=100 => Ok(Some(percent)),
        _ => Err(D::Error::custom("bad value; a percentage is at most 100")),
    }
}

fn folders<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<PathBuf>, D::Error> {
    let folders: Vec<String> = like("private_folders = [\"~/work/secret\"]", deserializer)?;
    // Folders go by number, as the message ends up in logs and bug reports.
    let read = |(folder, number): (&String, u32)| {
        absolute(folder).map_err(|fault| D::Error::custom(format!("entry {number} of private_folders {fault}")))
    };
    folders.iter().zip(1..).map(read).collect()
}

pub(super) fn file<'de, D: Deserializer<'de>>(deserializer: D) -> Result<PathBuf, D::Error> {
    let text: String = like("\"~/folder/file\"", deserializer)?;
    absolute(&text).map_err(|fault| D::Error::custom(format!("the path {fault}")))
}

fn absolute(text: &str) -> Result<PathBuf, &'static str> {
    let path = Path::new(text.trim());
    if text.contains(['*', '?']) {
        return Err("looks like a pattern; name the folder itself, which covers all inside it");
    }
    match path.strip_prefix("~").ok().zip(std::env::home_dir()) {
        Some((inside, home)) => Ok(home.join(inside)),
        None if path.is_absolute() => Ok(path.to_owned()),
        None => Err("must begin with / or ~/"),
    }
}
