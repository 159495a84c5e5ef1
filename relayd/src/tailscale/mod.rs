//! Puts the device port behind `tailscale serve` or `tailscale funnel`. Everything here blocks.
//!
//! Funnel is a switch for a whole port, so we take a port that nothing else uses, and remember which.

mod command;

use std::collections::BTreeMap;
use std::io::{self, ErrorKind};
use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result, bail, ensure};
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::host::addresses;
use crate::host::base_url::BaseUrl;
use crate::store::{Document, Folders};
use command::{ask, run};

/// The only ports that Funnel takes.
const PORTS: [u16; 3] = [443, 8443, 10000];
const STATUS: [&str; 3] = ["status", "--json", "--peers=false"];
const SERVE_STATUS: [&str; 3] = ["serve", "status", "--json"];

/// A change that began must end before it can be undone.
static CHANGING: Mutex<()> = Mutex::new(());

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    #[default]
    Off,
    /// For the tailnet only.
    Serve,
    /// For the whole internet.
    Funnel,
}

impl Mode {
    /// As in the config, and for the two that are on, Tailscale's command.
    pub fn name(self) -> &'static str {
        match self {
            Self::Off => "off",
            Self::Serve => "serve",
            Self::Funnel => "funnel",
        }
    }
}

/// This machine on its tailnet.
pub struct Node {
    pub name: String,
    /// Without them, nothing can be served.
    pub has_certificates: bool,
}

/// What we have asked of Tailscale.
#[derive(Default, Serialize, Deserialize)]
struct OwnEntry {
    /// Stays after `target` has gone, as devices hold it.
    port: Option<u16>,
    target: Option<String>,
}

impl Document for OwnEntry {
    const FILE: &str = "tailscale.json";
}

/// What `tailscale serve status --json` prints. The names of sites are `host:port`.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Served {
    #[serde(rename = "TCP")]
    tcp: BTreeMap<String, IgnoredAny>,
    web: BTreeMap<String, Site>,
    allow_funnel: BTreeMap<String, bool>,
    foreground: BTreeMap<String, Served>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Site {
    handlers: BTreeMap<String, Handler>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Handler {
    proxy: Option<String>,
}

impl Served {
    fn read() -> Result<Self> {
        Ok(ask::<Option<Self>>(&SERVE_STATUS)?.unwrap_or_default())
    }

    fn is_taken(&self, port: u16) -> bool {
        self.tcp.contains_key(&port.to_string()) || self.foreground.values().any(|it| it.is_taken(port))
    }

    fn target_of(&self, site: &str) -> Option<&str> {
        self.web.get(site)?.handlers.get("/")?.proxy.as_deref()
    }

    /// Also those under a name that this machine no longer has.
    fn sites_on(&self, port: u16) -> impl Iterator<Item = &String> {
        self.web.keys().filter(move |site| site.ends_with(&format!(":{port}")))
    }

    fn sites_leading(&self, port: u16, target: &str) -> impl Iterator<Item = &String> {
        self.sites_on(port).filter(move |site| self.target_of(site) == Some(target))
    }

    fn leads(&self, port: u16, target: &str) -> bool {
        self.sites_leading(port, target).next().is_some()
    }
}

fn name_in(status: &Value) -> Option<String> {
    addresses::parse_host(status["Self"]["DNSName"].as_str()?).ok()
}

/// Fails with the remedy unless Tailscale is installed, running and logged in.
pub fn node() -> Result<Node> {
    let status: Value = ask(&STATUS)?;
    ensure!(status["BackendState"] == "Running", "Tailscale is not connected; run `tailscale up`");
    let name = name_in(&status);
    Ok(Node {
        name: name.context("this machine has no name on its tailnet; turn MagicDNS on in Tailscale's admin console")?,
        has_certificates: status["CertDomains"][0].is_string(),
    })
}

struct Plan {
    url: BaseUrl,
    target: String,
    is_in_place: bool,
}

fn plan(folders: &Folders, mode: Mode, local_port: u16) -> Result<Plan> {
    let Node { name, has_certificates } = node()?;
    ensure!(has_certificates, "your tailnet has no HTTPS certificates; turn them on in its admin console, under DNS");
    let (served, entry, target) = (Served::read()?, OwnEntry::load(folders)?, format!("http://127.0.0.1:{local_port}"));
    let site = |port| format!("{name}:{port}");
    let is_in_place = |port| {
        let is_public = served.allow_funnel.get(&site(port)) == Some(&true);
        served.target_of(&site(port)) == Some(&target) && is_public == (mode == Mode::Funnel)
    };
    let own = entry.port.filter(|&port| entry.target.as_ref().is_some_and(|target| served.leads(port, target)));
    let mut ports = entry.port.into_iter().chain(PORTS);
    let port = own.or(ports.clone().find(|&port| is_in_place(port))).or(ports.find(|&port| !served.is_taken(port)));
    let port = port.context("Tailscale already serves ports 443, 8443 and 10000; free one, or set advertise_url")?;
    ensure!(
        is_in_place(port) || served.web.get(&site(port)).is_none_or(|site| site.handlers.len() <= 1),
        "Tailscale serves other paths on port {port}, and a change would affect them too; move them to another port"
    );
    Ok(Plan { url: BaseUrl::https(&name, port), is_in_place: is_in_place(port), target })
}

/// The address that [`publish`] would give. It changes nothing.
pub fn foresee(folders: &Folders, mode: Mode, local_port: u16) -> Result<BaseUrl> {
    Ok(plan(folders, mode, local_port)?.url)
}

/// Safe to repeat. `mode` is not [`Mode::Off`].
pub fn publish(folders: &Folders, mode: Mode, local_port: u16) -> Result<BaseUrl> {
    let _alone = CHANGING.lock().unwrap_or_else(PoisonError::into_inner);
    let Plan { url, target, is_in_place } = plan(folders, mode, local_port)?;
    if is_in_place {
        return Ok(url);
    }
    let record = |entry: OwnEntry| OwnEntry::update(folders, |stored| Ok(std::mem::replace(stored, entry)));
    // Record the entry first, so that no crash leaves a setting that we do not know as ours.
    let before = record(OwnEntry { port: Some(url.port), target: Some(target.clone()) })?;
    let command = mode.name();
    let ran = run(&[command, "--bg", "--yes", &format!("--https={}", url.port), &target], "");
    // Where the tailnet has yet to allow it, the command prints a link, and then waits or exits with 0.
    if plan(folders, mode, local_port)?.is_in_place {
        return Ok(url);
    }
    record(before)?;
    let cause = ran.err().map(|error| format!(": {error}")).unwrap_or_default();
    bail!(
        "`tailscale {command}` had no effect{cause}; run `tailscale {command} {local_port}` once to see what it needs"
    )
}

/// Undoes [`publish`], and says whether there was anything to undo. Calls Tailscale only if we ever changed it.
pub fn withdraw(folders: &Folders) -> Result<bool> {
    let _alone = CHANGING.lock().unwrap_or_else(PoisonError::into_inner);
    let OwnEntry { port: Some(port), target: Some(target) } = OwnEntry::load(folders)? else { return Ok(false) };
    let undo = || {
        // If Tailscale is not installed, it serves nothing.
        let served = match Served::read() {
            Err(error) if error.downcast_ref().map(io::Error::kind) == Some(ErrorKind::NotFound) => Served::default(),
            read => read?,
        };
        let is_ours = served.leads(port, &target);
        if is_ours {
            let site = format!("{}:{port}", name_in(&ask(&STATUS)?).unwrap_or_default());
            if served.sites_leading(port, &target).any(|it| *it != site) {
                remove_renamed(port, &target, &site)?;
            }
            if served.target_of(&site) == Some(&target) {
                run(&["serve", "--yes", &format!("--https={port}"), "--set-path=/", "off"], "")?;
            }
        }
        OwnEntry::update(folders, |entry| Ok(entry.target.take()))?;
        anyhow::Ok(is_ours)
    };
    undo().with_context(|| format!("Tailscale may still forward to us; `tailscale serve --https={port} off` ends that"))
}

/// Removes our entries under this machine's earlier names. `serve … off` cannot, as it looks only under
/// `current_site`. All else is written back as it was read.
fn remove_renamed(port: u16, target: &str, current_site: &str) -> Result<()> {
    let mut settings: Value = ask(&SERVE_STATUS)?;
    let served = Option::<Served>::deserialize(&settings)?.unwrap_or_default();
    let remove = |map: Option<&mut Value>, key: &str| drop(map.and_then(Value::as_object_mut).map(|it| it.remove(key)));
    let mut sites_left = served.sites_on(port).count();
    for site in served.sites_leading(port, target).filter(|site| *site != current_site) {
        remove(settings["Web"][site].get_mut("Handlers"), "/");
        if served.web[site].handlers.len() == 1 {
            remove(settings.get_mut("Web"), site);
            remove(settings.get_mut("AllowFunnel"), site);
            sites_left -= 1;
        }
    }
    if sites_left == 0 {
        remove(settings.get_mut("TCP"), &port.to_string());
    }
    run(&["serve", "set-raw"], &settings.to_string())
        .context("this machine was renamed, so only `tailscale serve reset` may help")?;
    Ok(())
}
