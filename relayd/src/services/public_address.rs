//! The address at which devices reach us, kept true as the machine sleeps and changes networks.

use std::cell::RefCell;
use std::time::Duration;

use anyhow::Result;
use netwatcher::AsyncWatch;
use netwatcher::async_adapter::AsyncIo;
use serde::{Deserialize, Serialize};
use smol::{Timer, future};

use super::context::{Context, Waiters, Wakeup, keep};
use super::port::Port;
use crate::config::Config;
use crate::host::base_url::BaseUrl;
use crate::host::clock::within;
use crate::host::{addresses, thread};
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
        let mut address = Self { public, problem, ..Self::configured(config) };
        if address.trusted().is_none() && config.host.is_none() {
            address.stable_name = stable_name::most_stable();
        }
        address
    }

    /// The public address, if a browser can use it.
    pub fn trusted(&self) -> Option<&BaseUrl> {
        self.public.as_ref().filter(|url| url.tls)
    }
}

pub struct AddressFinder {
    context: &'static Context,
    port: &'static Port,
    found: RefCell<Option<PublicAddress>>,
    /// For a look that began after they came.
    waiters: Waiters,
}

impl AddressFinder {
    pub fn new(context: &'static Context, port: &'static Port) -> &'static Self {
        keep(Self { context, port, found: RefCell::default(), waiters: Waiters::default() })
    }

    /// As last found. It never waits.
    pub fn current(&self) -> PublicAddress {
        self.found.borrow().clone().unwrap_or_else(|| PublicAddress::configured(&self.context.config))
    }

    pub async fn find_anew(&self) -> PublicAddress {
        self.port.changed.send();
        self.waiters.wait().await;
        self.current()
    }

    /// The trusted public address, unless the device is already there, which is then remembered.
    pub async fn better_for(&self, device: &str, current: BaseUrl) -> Option<BaseUrl> {
        let has_looked = self.found.borrow().is_some();
        let best = if has_looked { self.current() } else { self.find_anew().await }.trusted()?.clone();
        if best != current {
            return Some(best);
        }
        let (folders, hash) = (self.context.folders.clone(), device.to_owned());
        let remember = move || {
            if Devices::load(&folders)?.with_hash(&hash).is_none_or(|it| it.public.as_ref() == Some(&best)) {
                return Ok(());
            }
            Devices::update(&folders, |stored| {
                if let Some(device) = stored.with_hash(&hash) {
                    device.move_to(best);
                }
                Ok(())
            })
        };
        if let Err(error) = thread::run(remember).await {
            log::warn!("{error:#}");
        }
        None
    }

    pub async fn follow_network(&self) {
        let watch = netwatcher::watch_interfaces_async::<AsyncIo>();
        let mut watch = watch.inspect_err(|error| log::warn!("cannot follow changes of address: {error}")).ok();
        let mut retries = RETRIES.iter();
        loop {
            self.port.changed.clear();
            let pause = if self.look().await { None } else { retries.next() };
            let retry = async {
                pause.map_or_else(Timer::never, |&seconds| Timer::after(Duration::from_secs(seconds))).await;
                false
            };
            if future::or(next_change(&self.port.changed, watch.as_mut()), retry).await {
                retries = RETRIES.iter();
            }
        }
    }

    /// Says whether all is as it should be.
    async fn look(&self) -> bool {
        let _waiters = self.waiters.take();
        let is_listening = self.port.follow_host().await;
        let (folders, config, port) =
            (self.context.folders.clone(), self.context.config.clone(), self.port.published_number());
        let (old, new) = (self.current(), thread::run(move || PublicAddress::establish(&folders, &config, port)).await);
        if let Some(problem) = new.problem.as_ref().filter(|_| new.problem != old.problem) {
            log::warn!("{problem}");
        }
        match new.public.as_ref().filter(|_| new.public != old.public) {
            Some(url) if new.tailscale == Mode::Funnel => log::info!("{url} is open to the whole internet"),
            Some(url) => log::info!("{url} is open to your tailnet"),
            None => {}
        }
        let is_well = is_listening && new.problem.is_none();
        self.found.replace(Some(new));
        is_well
    }

    /// For the daemon's end, or Tailscale would expose whichever program takes our port next.
    pub async fn withdraw(&self) {
        if self.context.config.tailscale == Mode::Off {
            return;
        }
        let folders = self.context.folders.clone();
        match within(TIME_TO_WITHDRAW, thread::run(move || tailscale::withdraw(&folders))).await {
            Some(Ok(_)) => {}
            Some(Err(error)) => log::warn!("{error:#}"),
            None => log::warn!("Tailscale does not answer, and may still forward to us; see `tailscale serve status`"),
        }
    }
}

/// Ends, with `true`, when the port or the machine's addresses have changed.
async fn next_change(port_change: &Wakeup, watch: Option<&mut AsyncWatch>) -> bool {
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
    future::or(port_change.wait(), addresses_changed).await;
    true
}
