//! `clv try`: a device in the terminal.
//!
//! `client` speaks protocol 2, `rokid` is what those glasses would show, and `hermes` is glasses that talk.

mod auto;
mod by_hand;
mod client;
mod connection;
mod device;
mod hermes;
mod layout;
mod rokid;
mod terminal;

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::ArgGroup;
use clap::builder::NonEmptyStringValueParser;

use super::guard;
use crate::store::Folders;
use crate::store::devices;
use clv_core::present::text;
use clv_core::protocol::{ClientMessage, Decision, Feature, Hello};
use connection::Connection;
use device::{Device, Draw};

/// Watch sessions and answer their prompts in this terminal, as a device would
///
/// It connects over the real WebSocket and leaves no paired device behind.
/// Keys: y allows, a always allows, n denies, Enter writes a message, Tab shows the next prompt or
/// session, q quits. The screen lists the others.
#[derive(clap::Args)]
#[command(
    group = ArgGroup::new("limit").args(["once", "session"]).multiple(true),
    after_help = "Examples:\n  clv try\n  clv try --app rokid\n  clv try --app hermes --photo desk.jpg\n  clv try --auto allow --once\n  clv try --auto deny --session my-project"
)]
pub struct Args {
    /// The app to behave as
    #[arg(long, value_enum, default_value_t = App::Client)]
    app: App,
    /// Give this answer to all but questions, and print each; needs --once or --session
    #[arg(long, value_name = "ANSWER", requires = "limit")]
    auto: Option<Answer>,
    /// Exit after one prompt has been answered
    #[arg(long)]
    once: bool,
    /// With --auto, answer only this session, until it ends: its id, the start of its id, or its title
    #[arg(long, requires = "auto", value_parser = NonEmptyStringValueParser::new())]
    session: Option<String>,
    /// With --app hermes, what the glasses' camera sees: a JPEG, PNG or WebP file
    #[arg(long, value_name = "FILE")]
    photo: Option<PathBuf>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum App {
    /// All of protocol 2: live text, whole prompts, questions, plans and messages
    Client,
    /// What the Rokid glasses would show
    Rokid,
    /// Glasses that talk: each line that you type stands for speech
    Hermes,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Answer {
    Allow,
    Deny,
}

pub fn run(args: Args, folders: &Folders) -> Result<()> {
    guard::refuse_agent("try")?;
    match args.app {
        App::Client => {
            let features = vec![Feature::Notifications, Feature::Display, Feature::Haptics];
            let hello = Hello { protocol: Some(2), features: Some(features), ..Hello::default() };
            smol::block_on(show(devices::App::Client, client::frame, hello, args, folders))
        }
        App::Rokid => smol::block_on(show(devices::App::Rokid, rokid::frame, Hello::default(), args, folders)),
        App::Hermes => smol::block_on(hermes::run(args, folders)),
    }
}

async fn show<D: Device>(
    app: devices::App,
    draw: Draw<D>,
    mut hello: Hello,
    args: Args,
    folders: &Folders,
) -> Result<()> {
    ensure!(args.photo.is_none(), "this app has no camera; add --app hermes");
    ensure!(
        args.auto.is_some() || (io::stdin().is_terminal() && io::stdout().is_terminal()),
        "`clv try` needs a terminal; in a script, use `clv try --auto allow --once`"
    );
    if args.auto.is_some() {
        // A script shows nobody a message, and so must not take one from the outbox.
        hello.features = Some(Vec::new());
    }
    let (mut connection, token) = Connection::open(app, folders).await?;
    connection.send_all([ClientMessage::Hello(Hello { token, ..hello })]).await?;
    let reply: serde_json::Value = connection.receive().await?;
    ensure!(reply["type"] == "ready", "the daemon refused us: {}", text::line(reply["message"].as_str().unwrap_or("")));
    match args.auto {
        Some(Answer::Allow) => auto::run::<D>(connection, Decision::Allow, args.once, args.session).await,
        Some(Answer::Deny) => auto::run::<D>(connection, Decision::Deny, args.once, args.session).await,
        None => by_hand::run(connection, draw, args.once).await,
    }
}
