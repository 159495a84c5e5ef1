//! `clv try`: a device in the terminal.
//!
//! `client` speaks protocol 2, `rokid` is what those glasses would show, and `hermes` is glasses that talk.

mod auto;
mod by_hand;
mod client;
mod connection;
mod hermes;
mod layout;
mod rokid;
mod terminal;

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::ArgGroup;
use clap::builder::NonEmptyStringValueParser;

use serde_json::json;

use super::guard;
use crate::store::Folders;
use connection::Connection;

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
    auto: Option<auto::Answer>,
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

pub fn run(args: Args, folders: &Folders) -> Result<()> {
    guard::refuse_agent("try")?;
    if matches!(args.app, App::Hermes) {
        ensure!(
            args.session.is_none(),
            "the Hermes protocol names no sessions; leave --session out, or use --app client"
        );
        let glasses = hermes::Glasses::new(args.photo.as_deref(), args.auto, args.once)?;
        return smol::block_on(async {
            let connection = Connection::open(App::Hermes, glasses.hello(), folders).await?;
            glasses.run(connection).await
        });
    }
    ensure!(args.photo.is_none(), "this app has no camera; add --app hermes");
    ensure!(
        args.auto.is_some() || (io::stdin().is_terminal() && io::stdout().is_terminal()),
        "`clv try` needs a terminal; in a script, use `clv try --auto allow --once`"
    );
    let is_rokid = matches!(args.app, App::Rokid);
    // A script shows nobody a message, and so must not take one from the outbox.
    let features = match (args.auto, is_rokid) {
        (Some(_), _) => json!([]),
        (None, true) => json!(null),
        (None, false) => json!(["notifications", "display", "haptics"]),
    };
    let hello = json!({"type": "hello", "protocol": if is_rokid { 1 } else { 2 }, "features": features});
    smol::block_on(async {
        let connection = Connection::open(args.app, hello, folders).await?;
        match (is_rokid, args.auto.map(|answer| auto::Orders::new(answer, args.once, args.session))) {
            (false, Some(orders)) => client::auto::run(connection, orders).await,
            (true, Some(orders)) => rokid::auto::run(connection, orders).await,
            (false, None) => by_hand::run::<client::by_hand::Controls>(connection, args.once).await,
            (true, None) => by_hand::run::<rokid::by_hand::Worn>(connection, args.once).await,
        }
    })
}
