//! The ways to the device port, kept true as the machine sleeps and changes networks.

use std::mem::take;
use std::time::Duration;

use anyhow::Result;
use netwatcher::AsyncWatch;
use netwatcher::async_adapter::AsyncIo;
use serde::{Deserialize, Serialize};
use smol::channel::{self, Sender};
use smol::{Timer, future};

use super::{Daemon, Nudge};
use crate::config::Config;
use crate::devices::Identity;
use crate::host::addresses;
use crate::host::base_url::BaseUrl;
use crate::host::clock::within;
use crate::host::thread;
use crate::stable_name;
use crate::store::devices::Devices;
use crate::store::{Document, Folders};
use crate::tailscale::{self, Mode};

/// Addresses change in bursts.
const SETTLING: Duration = Duration::from_millis(500);
/// The seconds between tries, as Tailscale may still be starting. After the last, we wait for an event.
const RETRIES: [u64; 6] = [1, 2, 5, 15, 30, 60];
const TIME_TO_WITHDRAW: Duration = Duration::from_secs(4);

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct PublicAddress {
    /// For telling the user who can connect, so off where `advertise_url` may reach further than the tailnet.
    pub tailscale: Mode,
    /// Through a reverse proxy, a tunnel or Tailscale.
    pub public: Option<BaseUrl>,
    /// Why Tailscale is not as the config asks.
    pub problem: Option<String>,
    /// For a browser, which forgets its pairing with its address.
    pub stable_name: Option<String>,
}

impl PublicAddress {
    /// What a daemon with this config would find. It blocks, and changes nothing.
    pub fn foresee(folders: &Folders, config: &Config, port: u16) -> Self {
        let is_wanted = config.tailscale != Mode::Off;
        Self::with(config, is_wanted.then(|| tailscale::foresee(folders, config.tailscale, port)).transpose())
    }

    fn establish(folders: &Folders, config: &Config, port: Option<u16>) -> Self {
        let served = match port.filter(|_| config.tailscale != Mode::Off) {
            Some(port) => tailscale::publish(folders, config.tailscale, port).map(Some),
            None => tailscale::withdraw(folders).map(|_| None),
        };
        Self::with(config, served)
    }

    fn configured(config: &Config) -> Self {
        let is_outdone = config.advertise_url.is_some() && config.tailscale == Mode::Serve;
        let tailscale = if is_outdone { Mode::Off } else { config.tailscale };
        Self { tailscale, public: config.advertise_url.clone(), ..Self::default() }
    }

    fn with(config: &Config, served: Result<Option<BaseUrl>>) -> Self {
        let problem = served.as_ref().err().map(|error| format!("{error:#}"));
        let public = config.advertise_url.clone().or(served.ok().flatten());
        let mut ways = Self { public, problem, ..Self::configured(config) };
        if ways.trusted().is_none() && config.host.is_none() {
            ways.stable_name = stable_name::most_stable();
        }
        ways
    }

    /// The public address, if a browser can use it.
    pub fn trusted(&self) -> Option<&BaseUrl> {
        self.public.as_ref().filter(|url| url.tls)
    }

    /// The best address for the web app. `host` and `port` are the plain way in.
    pub fn web_url(&self, host: &str, port: u16) -> BaseUrl {
        self.trusted().cloned().unwrap_or_else(|| BaseUrl::https(self.stable_name.as_deref().unwrap_or(host), port))
    }
}

#[derive(Default)]
pub struct Finding {
    found: Option<PublicAddress>,
    /// Dropped once a look that began after they came has ended.
    waiting: Vec<Sender<()>>,
}

impl Daemon {
    /// As last found. It never waits.
    pub(super) fn ways(&self) -> PublicAddress {
        self.ways.borrow().found.clone().unwrap_or_else(|| PublicAddress::configured(&self.config))
    }

    /// The best address for the web app. `None` until there is a port.
    pub(super) fn web_url(&self) -> Option<BaseUrl> {
        Some(self.ways().web_url(&self.advertised_host(), self.port.borrow().number?))
    }

    pub(super) async fn fresh_ways(&self) -> PublicAddress {
        let (waiter, looked) = channel::bounded(1);
        self.ways.borrow_mut().waiting.push(waiter);
        self.wake_ways.send();
        let _ = looked.recv().await;
        self.ways()
    }

    /// The trusted public address, unless the device is already there, which is then remembered.
    pub(super) async fn address_to_offer(&self, device: &Identity, current: BaseUrl) -> Option<BaseUrl> {
        let has_looked = self.ways.borrow().found.is_some();
        let best = if has_looked { self.ways() } else { self.fresh_ways().await }.trusted()?.clone();
        if best != current {
            return Some(best);
        }
        let (folders, hash) = (self.folders.clone(), device.id.to_string());
        let remember = move || {
            if Devices::load(&folders)?.with_hash(&hash).is_none_or(|it| it.public.as_ref() == Some(&best)) {
                return Ok(());
            }
            Devices::update(&folders, |stored| {
                stored.with_hash(&hash).into_iter().for_each(|device| device.move_to(best.clone()));
                Ok(())
            })
        };
        if let Err(error) = thread::run(remember).await {
            log::warn!("{error:#}");
        }
        None
    }

    pub(super) async fn follow_network(&'static self) {
        let watch = netwatcher::watch_interfaces_async::<AsyncIo>();
        let mut watch = watch.inspect_err(|error| log::warn!("cannot follow changes of address: {error}")).ok();
        let mut retries = RETRIES.iter();
        loop {
            self.wake_ways.clear();
            let pause = if self.look_for_ways().await { None } else { retries.next() };
            let retry = async {
                pause.map_or_else(Timer::never, |&seconds| Timer::after(Duration::from_secs(seconds))).await;
                false
            };
            if future::or(news(&self.wake_ways, watch.as_mut()), retry).await {
                retries = RETRIES.iter();
            }
        }
    }

    /// Says whether all is as it should be.
    async fn look_for_ways(&'static self) -> bool {
        let _waiting = take(&mut self.ways.borrow_mut().waiting);
        let (folders, config, port) = (self.folders.clone(), self.config.clone(), self.port.borrow().open());
        let mut is_listening = true;
        if let Some(host) = config.host.clone().filter(|_| port.is_some()) {
            is_listening = self.move_port(&thread::run(move || addresses::own_addresses(&host)).await).await;
        }
        let published = port.filter(|_| self.port.borrow().is_published);
        let (old, new) =
            (self.ways(), thread::run(move || PublicAddress::establish(&folders, &config, published)).await);
        if let Some(problem) = new.problem.as_ref().filter(|_| new.problem != old.problem) {
            log::warn!("{problem}");
        }
        match new.public.as_ref().filter(|_| new.public != old.public) {
            Some(url) if new.tailscale == Mode::Funnel => log::info!("{url} is open to the whole internet"),
            Some(url) => log::info!("{url} is open to your tailnet"),
            None => {}
        }
        let is_well = is_listening && new.problem.is_none();
        self.ways.borrow_mut().found = Some(new);
        is_well
    }

    /// Or Tailscale would expose whichever program takes our port next.
    pub(super) async fn close_ways(&self) {
        if self.config.tailscale == Mode::Off {
            return;
        }
        let folders = self.folders.clone();
        match within(TIME_TO_WITHDRAW, thread::run(move || tailscale::withdraw(&folders))).await {
            Some(Ok(_)) => {}
            Some(Err(error)) => log::warn!("{error:#}"),
            None => log::warn!("Tailscale does not answer, and may still forward to us; see `tailscale serve status`"),
        }
    }
}

/// Ends, with `true`, when the port or the machine's addresses have changed.
async fn news(nudge: &Nudge, watch: Option<&mut AsyncWatch>) -> bool {
    let addresses_changed = async {
        let Some(watch) = watch else { return future::pending().await };
        // Each container that starts brings a link-local one.
        let matters = |update: netwatcher::Update| {
            !update.is_initial
                && update.addrs_added().chain(update.addrs_removed()).any(|(_, it)| !addresses::is_link_local(it.ip))
        };
        while !matters(watch.changed().await) {}
        Timer::after(SETTLING).await;
    };
    future::or(nudge.wait(), addresses_changed).await;
    true
}
