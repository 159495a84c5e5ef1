//! Answers the control socket.

use std::io;
use std::net::{Ipv4Addr, TcpListener};
use std::os::unix::net::UnixStream;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use clv_core::present::{text, words};
use clv_core::relay::{Event, Prompt, SessionView};
use serde_json::{Value, to_value};
use smol::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use smol::{Async, future};

use super::{Guest, PromptStatus, RemoteStatus, Request, SessionStatus, Status};
use crate::host::clock::within;
use crate::host::random::random_token;
use crate::host::{addresses, descriptors, warnings};
use crate::services::Services;
use crate::services::access::Access;
use crate::services::port::Listening;
use crate::services::test_card::TestCard;
use crate::store::Folders;

const LONGEST_REQUEST: u64 = 1 << 20;
/// For checks and writes that are under way, so that a command sees what has already happened.
const TIME_TO_SETTLE: Duration = Duration::from_secs(1);

/// A guest's token and port.
struct GuestPass {
    access: &'static Access,
    token: String,
    _listening: Listening,
}

impl Drop for GuestPass {
    fn drop(&mut self) {
        self.access.set_guest(&self.token, None);
    }
}

/// What ends with one connection.
#[derive(Default)]
struct Scoped {
    guest: Option<GuestPass>,
    test_card: Option<TestCard>,
}

pub async fn serve(services: &'static Services, socket: Async<UnixStream>) -> io::Result<()> {
    services.pause.check_clock();
    let served = answer_each(services, socket).await;
    // A command connects before it writes, so we come here even if it was killed before it could tell us.
    descriptors::refill_reserve();
    reload_stored(services);
    services.outbox.reload_if_changed();
    served
}

async fn answer_each(services: &'static Services, socket: Async<UnixStream>) -> io::Result<()> {
    let (mut reader, mut scoped) = (BufReader::new(&socket), Scoped::default());
    loop {
        let mut line = String::new();
        (&mut reader).take(LONGEST_REQUEST).read_line(&mut line).await?;
        if !line.ends_with('\n') {
            return Ok(());
        }
        let reply = answer(services, &line, &mut scoped).await.map_err(|error| format!("{error:#}"));
        (&socket).write_all((serde_json::to_string(&reply)? + "\n").as_bytes()).await?;
    }
}

async fn answer(services: &'static Services, line: &str, scoped: &mut Scoped) -> Result<Value> {
    let Services { access, context, outbox, sessions, .. } = services;
    match serde_json::from_str(line).context("the daemon is another version of clv; restart it")? {
        Request::Status => reload_stored(services),
        Request::Reload { data } => {
            let own = &context.folders.data;
            ensure!(
                Folders::are_same(&data, own),
                "the daemon keeps its devices in {}, not {}; give both the same XDG_DATA_HOME",
                own.display(),
                data.display()
            );
            // All, even if one fails: each may be taking access away.
            access.reload().and(reload_others(services))?;
        }
        Request::PublicAddress => return Ok(to_value(services.address.find_anew().await)?),
        Request::Presence { away } => {
            services.dispatcher.feed(Event::Declared { away });
            services.keep_awake.reconsider.send();
        }
        Request::Send { session, text } => return Ok(to_value(sessions.follow_up(&session, &text).await)?),
        Request::Stop { session } => services.steering.stop(&session.into(), None).map_err(anyhow::Error::msg)?,
        Request::ReloadOutbox => outbox.reload()?,
        Request::Revoke { revocations } => access.revoke(&revocations),
        Request::DeviceAction { action } => {
            return Ok(to_value(services.conversation.run_action(action).await.map_err(anyhow::Error::msg)?)?);
        }
        Request::TestCard => {
            let card = scoped.test_card.take().map_or_else(|| services.test_cards.show(), Ok)?;
            return Ok(to_value(scoped.test_card.insert(card).answer())?);
        }
        Request::Guest { app } => {
            let listening = services.port.serve(Async::<TcpListener>::bind((Ipv4Addr::LOCALHOST, 0))?)?;
            let guest = Guest { token: random_token(), port: listening.0.port() };
            access.set_guest(&guest.token, Some(app));
            scoped.guest = Some(GuestPass { access, token: guest.token.clone(), _listening: listening });
            return Ok(to_value(guest)?);
        }
    }
    // A listener that was dropped closes on its task's next turn.
    future::yield_now().await;
    let settling = async {
        sessions.gate.until_idle().await;
        future::zip(outbox.flush(), future::zip(services.history.flush(), services.privacy.flush())).await
    };
    within(TIME_TO_SETTLE, settling).await;
    Ok(to_value(status(services))?)
}

fn reload_stored(services: &'static Services) {
    services.access.reload_if_changed();
    reload_others(services).unwrap_or_else(|error| log::warn!("{error:#}"));
}

fn reload_others(services: &'static Services) -> Result<()> {
    descriptors::with_reserve(|| {
        services.push.reload();
        services.pause.reload().and(services.remotes.reload())
    })
}

pub fn status(services: &'static Services) -> Status {
    services.presence.sample();
    let Services { context, keep_awake, port, .. } = services;
    let (relay, admissions, now) = (services.dispatcher.relay(), services.access.admissions(), Instant::now());
    let session = |it: &SessionView| SessionStatus {
        id: it.id.to_string(),
        title: it.description.title.clone(),
        folder: services.sessions.gate.folder_of(&it.id).map(|folder| text::line(&folder.to_string_lossy())),
        host: it.description.host.as_deref().map(str::to_owned),
        state: it.status.state.name().into(),
    };
    let remote = |(name, heard): (_, Option<Instant>)| RemoteStatus {
        name,
        silent_seconds: heard.map(|at| (now - at).as_secs()),
    };
    let prompt = |(prompt, opened): (&Prompt, Instant)| {
        let (tool, summary) = words::long_headline(&prompt.ask);
        let (id, session) = (prompt.id.to_string(), prompt.session.to_string());
        PromptStatus { id, session, tool, summary, waited_seconds: (now - opened).as_secs() }
    };
    Status {
        version: env!("CARGO_PKG_VERSION").into(),
        pid: std::process::id(),
        data: context.folders.data.clone(),
        config_file: context.folders.config_file(),
        host: context.config.host.clone().unwrap_or_else(addresses::lan_host),
        port: port.number(),
        address: services.address.current(),
        stays_at_desk: relay.user_stays_at_desk(),
        sleep: keep_awake.in_effect(),
        awake_refusal: keep_awake.refusal(),
        listening: port.addresses().iter().map(ToString::to_string).collect(),
        tls: context.config.tls.clone(),
        away: !relay.is_user_at_desk(now),
        connected: services.connections.names(),
        lock_out: admissions.lock_out().map(str::to_owned),
        has_unrecorded_revoke: admissions.has_unrecorded_revoke(),
        awaited: admissions.awaited().to_vec(),
        sessions: relay.sessions().iter().map(session).collect(),
        prompts: relay.prompts().map(prompt).collect(),
        remotes: services.remotes.last_heard().into_iter().map(remote).collect(),
        problems: relay.problems().iter().map(|problem| problem.message.clone()).collect(),
        warnings: warnings::recent(),
    }
}
