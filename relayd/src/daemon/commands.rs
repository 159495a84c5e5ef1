//! Answers the control socket.

use std::io;
use std::net::{Ipv4Addr, TcpListener};
use std::os::unix::net::UnixStream;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, to_value};
use smol::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use smol::{Async, Task};

use super::Daemon;
use super::test_card::TestCard;
use crate::control::{Guest, PromptStatus, Request, SessionStatus, Status};
use crate::host::random::random_token;
use crate::host::warnings;
use crate::store::Folders;
use clv_core::present::{text, words};
use clv_core::relay::{Event, Prompt, SessionView};

const LONGEST_REQUEST: u64 = 1 << 20;

/// A guest's token and port, which end with the connection that asked for them.
struct Stay {
    daemon: &'static Daemon,
    token: String,
    _listener: Task<()>,
}

impl Drop for Stay {
    fn drop(&mut self) {
        self.daemon.set_guest(&self.token, None);
    }
}

/// What ends with one connection.
#[derive(Default)]
struct Scoped {
    stay: Option<Stay>,
    test_card: Option<TestCard>,
}

impl Daemon {
    pub(super) async fn serve_commands(&'static self, socket: Async<UnixStream>) -> io::Result<()> {
        self.notice_clock();
        let served = self.answer_each(socket).await;
        self.after_command();
        served
    }

    async fn answer_each(&'static self, socket: Async<UnixStream>) -> io::Result<()> {
        let (mut reader, mut scoped) = (BufReader::new(&socket), Scoped::default());
        loop {
            let mut line = String::new();
            (&mut reader).take(LONGEST_REQUEST).read_line(&mut line).await?;
            if !line.ends_with('\n') {
                return Ok(());
            }
            let reply = self.answer(&line, &mut scoped).await.map_err(|error| format!("{error:#}"));
            (&socket).write_all((serde_json::to_string(&reply)? + "\n").as_bytes()).await?;
        }
    }

    async fn answer(&'static self, line: &str, scoped: &mut Scoped) -> Result<Value> {
        match serde_json::from_str(line).context("the daemon is another version of clv; restart it")? {
            Request::Status => self.reload_access_if_changed(),
            Request::Reload { data } => {
                let own = &self.folders.data;
                ensure!(
                    Folders::are_same(&data, own),
                    "the daemon keeps its devices in {}, not {}; give both the same XDG_DATA_HOME",
                    own.display(),
                    data.display()
                );
                self.reload_access()?;
            }
            Request::PublicAddress => return Ok(to_value(self.fresh_ways().await)?),
            Request::Presence { away } => {
                self.feed(Event::Declared { away });
                self.wake_vigil.send();
            }
            Request::Send { session, text } => return Ok(to_value(self.follow_up(&session, &text).await)?),
            Request::ReloadOutbox => self.reload_outbox()?,
            Request::Revoke { revocations } => self.revoke(&revocations),
            Request::DeviceAction { action } => {
                return Ok(to_value(self.run_action(action).await.map_err(anyhow::Error::msg)?)?);
            }
            Request::TestCard => {
                let card = scoped.test_card.take().map_or_else(|| TestCard::show(self), Ok)?;
                return Ok(to_value(scoped.test_card.insert(card).answer())?);
            }
            Request::Guest { app } => {
                let (address, _listener) = self.serve_devices(Async::<TcpListener>::bind((Ipv4Addr::LOCALHOST, 0))?)?;
                let token = random_token();
                self.set_guest(&token, Some(app));
                scoped.stay = Some(Stay { daemon: self, token: token.clone(), _listener });
                return Ok(to_value(Guest { token, port: address.port() })?);
            }
        }
        // A listener that was dropped closes on its task's next turn.
        smol::future::yield_now().await;
        Ok(to_value(self.status())?)
    }

    pub(super) fn status(&'static self) -> Status {
        self.sample_input();
        let (relay, port, now) = (self.relay.borrow(), self.port.borrow(), Instant::now());
        let links = self.links.borrow();
        let session = |it: &SessionView| SessionStatus {
            id: it.id.to_string(),
            title: it.description.title.clone(),
            folder: self.claude.borrow().project(&it.id).map(|folder| text::line(&folder.to_string_lossy())),
            host: it.description.host.as_deref().map(str::to_owned),
            state: it.status.state.name().into(),
        };
        let prompt = |(prompt, opened): (&Prompt, Instant)| {
            let (tool, summary) = words::headline(&prompt.ask);
            let (id, session) = (prompt.id.to_string(), prompt.session.to_string());
            PromptStatus { id, session, tool, summary, waited_seconds: (now - opened).as_secs() }
        };
        Status {
            version: env!("CARGO_PKG_VERSION").into(),
            pid: std::process::id(),
            data: self.folders.data.clone(),
            config_file: self.folders.config_file(),
            host: self.advertised_host(),
            port: port.number,
            ways: self.ways(),
            stays_at_desk: relay.user_stays_at_desk(),
            sleep: self.awake.borrow().in_effect(),
            awake_refusal: self.awake.borrow().refusal.clone(),
            web_url: self.web_url(),
            listening: port.listening.iter().map(|(address, _)| address.to_string()).collect(),
            tls: self.config.tls.clone(),
            away: !relay.is_user_at_desk(now),
            connected: links.connected(),
            lock_out: links.access.lock_out().map(str::to_owned),
            has_unrecorded_revoke: links.access.has_unrecorded_revoke(),
            awaited: links.access.awaited().to_vec(),
            sessions: relay.sessions().iter().map(session).collect(),
            prompts: relay.prompts().map(prompt).collect(),
            remotes: self.remote_statuses(),
            problems: relay.problems().iter().map(|problem| problem.message.clone()).collect(),
            warnings: warnings::recent(),
        }
    }
}
