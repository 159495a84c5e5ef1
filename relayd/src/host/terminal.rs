//! The terminal that a process runs in: when someone last typed there, and its bell.
//!
//! We never read from it. The kernel tells us that its owner did.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::io;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use rustix::fs::{Mode, OFlags};

/// For a program to read the keys that we have sent it.
const TIME_TO_READ: Duration = Duration::from_secs(1);

/// Our latest typing in a terminal, which is no sign of the user.
#[derive(Clone, Copy)]
struct OwnKeys {
    until: Instant,
    input_before: Option<Instant>,
}

thread_local! {
    static OWN_KEYS: RefCell<BTreeMap<PathBuf, OwnKeys>> = const { RefCell::new(BTreeMap::new()) };
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Terminal(PathBuf);

impl Terminal {
    pub fn at(path: &str) -> Self {
        Self(path.into())
    }

    #[cfg(target_os = "linux")]
    pub fn of(pid: u32) -> Option<Self> {
        let is_terminal =
            |path: &PathBuf| path.to_str().is_some_and(|it| it.starts_with("/dev/pts/") || it.starts_with("/dev/tty"));
        (0..3).filter_map(|fd| std::fs::read_link(format!("/proc/{pid}/fd/{fd}")).ok()).find(is_terminal).map(Self)
    }

    #[cfg(target_os = "macos")]
    pub fn of(pid: u32) -> Option<Self> {
        let listed =
            std::process::Command::new("/bin/ps").args(["-o", "tty=", "-p", &pid.to_string()]).output().ok()?;
        let name = str::from_utf8(&listed.stdout).ok()?.trim();
        name.starts_with("tty").then(|| Self(format!("/dev/{name}").into()))
    }

    /// Linux moves this at most once in 8 seconds.
    pub fn last_input(&self) -> Option<Instant> {
        let age = self.0.metadata().and_then(|found| found.accessed()).ok()?.elapsed().unwrap_or_default();
        let at = Instant::now().checked_sub(age)?;
        self.own_keys_at(at).map_or(Some(at), |own| own.input_before)
    }

    /// Call it before we type there, and until our keys have been read.
    pub fn note_own_keys(&self) {
        let own = OwnKeys { until: Instant::now() + TIME_TO_READ, input_before: self.last_input() };
        OWN_KEYS.with_borrow_mut(|all| all.insert(self.0.clone(), own));
    }

    pub fn is_reading_own_keys(&self) -> bool {
        self.own_keys_at(Instant::now()).is_some()
    }

    fn own_keys_at(&self, at: Instant) -> Option<OwnKeys> {
        OWN_KEYS.with_borrow(|all| all.get(&self.0).copied()).filter(|own| at <= own.until)
    }

    pub fn ring(&self) -> io::Result<()> {
        let flags = OFlags::WRONLY | OFlags::NOCTTY | OFlags::NONBLOCK | OFlags::CLOEXEC;
        rustix::io::write(rustix::fs::open(&self.0, flags, Mode::empty())?, b"\x07")?;
        Ok(())
    }
}

pub use keys::Keys;

/// `notify` has no event for a read, so this uses inotify itself.
#[cfg(target_os = "linux")]
mod keys {
    use std::io;
    use std::mem::MaybeUninit;
    use std::os::fd::OwnedFd;

    use rustix::fs::inotify::{self, CreateFlags, ReadFlags, WatchFlags};
    use smol::Async;

    use super::Terminal;

    /// Notices each key press in some terminals at once.
    #[derive(Default)]
    pub struct Keys {
        inotify: Option<Async<OwnedFd>>,
        watches: Vec<(i32, Terminal)>,
    }

    impl Keys {
        pub fn watch_only(&mut self, terminals: &[Terminal]) -> io::Result<()> {
            let inotify = match &mut self.inotify {
                Some(inotify) => inotify,
                None if terminals.is_empty() => return Ok(()),
                none => none.insert(Async::new(inotify::init(CreateFlags::CLOEXEC)?)?),
            };
            for (watch, _) in self.watches.extract_if(.., |(_, terminal)| !terminals.contains(terminal)) {
                // A closed terminal has taken its watch with it.
                let _ = inotify::remove_watch(&*inotify, watch);
            }
            for terminal in terminals {
                if self.watches.iter().all(|(_, watched)| watched != terminal) {
                    self.watches
                        .push((inotify::add_watch(&*inotify, &terminal.0, WatchFlags::ACCESS)?, terminal.clone()));
                }
            }
            Ok(())
        }

        /// The terminals in which something was just typed.
        pub async fn pressed(&self) -> Vec<Terminal> {
            let Some(inotify) = &self.inotify else { return std::future::pending().await };
            let _ = inotify.readable().await;
            let mut buffer = [MaybeUninit::uninit(); 512];
            let mut reader = inotify::Reader::new(inotify, &mut buffer);
            let mut typed_in = Vec::new();
            while let Ok(event) = reader.next() {
                let is_it =
                    |(watch, _): &&(i32, Terminal)| *watch == event.wd() && event.events().contains(ReadFlags::ACCESS);
                typed_in.extend(self.watches.iter().find(is_it).map(|(_, terminal)| terminal.clone()));
            }
            typed_in
        }
    }
}

/// macOS reports no reads, but moves [`Terminal::last_input`] with every key.
#[cfg(target_os = "macos")]
mod keys {
    use super::Terminal;

    #[derive(Default)]
    pub struct Keys {}

    impl Keys {
        pub fn watch_only(&mut self, _: &[Terminal]) -> std::io::Result<()> {
            Ok(())
        }

        pub async fn pressed(&self) -> Vec<Terminal> {
            std::future::pending().await
        }
    }
}
