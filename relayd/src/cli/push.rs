//! `clv push`: where notifications go.

use std::io::{self, IsTerminal};

use anyhow::{Context, Result, anyhow, ensure};
use serde::Serialize;

use super::output::{self, BAD, BOLD, GOOD, say};
use super::{guard, qr, running};
use crate::config::Config;
use crate::control::Client;
use crate::push::{self, Message, PushSender, ntfy};
use crate::store::Folders;
use crate::store::device_name;
use crate::store::push::{Health, Ntfy, Route, Target, Targets};
use clv_core::present::text::quoted;
use clv_core::relay::Notification;

pub const NO_TARGET: &str = "run `clv push add`, or turn alerts on in the app where its certificate is trusted";
/// Anyone who guesses a topic on a public server can read it.
const SHORTEST_SAFE_TOPIC: usize = 16;

/// Ring your phone when a prompt waits and you are not looking
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  clv push add\n  clv push test")]
pub struct Args {
    #[command(subcommand)]
    action: PushCommand,
}

#[derive(clap::Subcommand)]
enum PushCommand {
    /// Add an ntfy topic. Web Push is turned on in the app instead
    #[command(
        after_help = "Examples:\n  clv push add --iphone\n  clv push add https://ntfy.sh/TOPIC --token - < token.txt"
    )]
    Add {
        /// A topic's URL, which is tested first, or a server to make a random topic on [default: ntfy.sh]
        url: Option<String>,
        /// An access token, where the server needs one; `-` reads it from stdin
        #[arg(long)]
        token: Option<String>,
        /// Also send commands, paths and project names, which the server can then read
        #[arg(long)]
        details: bool,
        /// The phone is an iPhone, whose ntfy app shows a blank row for each alert that is taken back
        #[arg(long)]
        iphone: bool,
    },
    /// List the targets, and how the last notification to each fared
    #[command(after_help = "Example:\n  clv push list --json")]
    List {
        /// Print a JSON array
        #[arg(long)]
        json: bool,
    },
    /// Send a test notification. Exits 1 if a service does not take it
    #[command(after_help = "Example:\n  clv push test")]
    Test {
        /// The target, as `clv push list` names it [default: all]
        name: Option<String>,
    },
    /// Stop sending to a target
    #[command(after_help = "Example:\n  clv push remove ntfy")]
    Remove {
        /// The target, as `clv push list` names it
        name: String,
    },
}

/// A target without its secrets.
#[derive(Serialize)]
pub struct ListedTarget {
    pub name: String,
    pub kind: &'static str,
    host: String,
    /// The service can read commands and project names.
    details: bool,
    state: &'static str,
    fault: Option<String>,
}

impl ListedTarget {
    pub fn of(target: &Target) -> Self {
        let (kind, details) = match &target.route {
            Route::Ntfy(ntfy) => ("ntfy", ntfy.details),
            Route::WebPush { .. } => ("web-push", false),
        };
        let (state, fault) = match &target.health {
            Health::Untested => ("untested", None),
            Health::Working => ("working", None),
            Health::Failing(why) => ("failing", Some(why.clone())),
        };
        Self { name: target.name.clone(), kind, host: push::host(target), details, state, fault }
    }
}

pub fn run(args: Args, folders: &Folders) -> Result<()> {
    match args.action {
        PushCommand::Add { url, token, details, iphone } => add(url.as_deref(), token, details, iphone, folders),
        PushCommand::List { json } => list(json, folders),
        PushCommand::Test { name } => test(name.as_deref(), folders),
        PushCommand::Remove { name } => remove(&name, folders),
    }
}

fn add(url: Option<&str>, token: Option<String>, details: bool, for_iphone: bool, folders: &Folders) -> Result<()> {
    guard::refuse_agent("push add")?;
    let sender = push_sender(folders)?;
    let (topic, is_new) = url.map_or_else(|| Ok((ntfy::generate(sender.config.ntfy_server()), true)), ntfy::parse)?;
    let topic = Ntfy { token: token.map(read_token).transpose()?, details, for_iphone, ..topic };
    if topic.server.starts_with("http:") && (details || topic.token.is_some()) {
        output::warn("this server has no TLS, so the token or the details cross the network in plain text");
    }
    if details && topic.token.is_none() && topic.topic.len() < SHORTEST_SAFE_TOPIC {
        output::warn("anyone who guesses this short topic can read your commands; `clv push add` makes a random one");
    }
    warn_of_slow_iphone(&topic);
    if is_new {
        save(topic.clone(), Health::Untested, folders)?;
        show_how_to_subscribe(&topic)?;
        return say("Then run `clv push test`.");
    }
    let trial = Targets::default().add(String::new(), Route::Ntfy(topic.clone()));
    sender
        .send(&trial, &Message::Show(Notification::test()))
        .map_err(|failure| anyhow!("nothing was added, as {} took no test: {failure}", push::host(&trial)))?;
    let name = save(topic, Health::Working, folders)?;
    say(format_args!("Added {BOLD}{name}{BOLD:#}, and sent it a test notification."))
}

/// Only ntfy.sh can wake the iPhone's app, and we cannot see whether another server asks it to.
pub fn warn_of_slow_iphone(topic: &Ntfy) {
    if topic.for_iphone && topic.server != Config::default().ntfy_server() {
        output::warn("an iPhone rings hours late unless this server's config has `upstream-base-url: https://ntfy.sh`");
    }
}

fn push_sender(folders: &Folders) -> Result<PushSender> {
    running::status_with_same_devices(folders)?;
    Ok(PushSender { folders: folders.clone(), config: Config::load(folders)? })
}

fn read_token(given: String) -> Result<String> {
    let mut text = given;
    if text == "-" {
        text.clear();
        io::stdin().read_line(&mut text).context("cannot read the token from stdin")?;
    }
    let token = text.trim_start_matches('\u{feff}').trim();
    ensure!(
        !token.is_empty() && token.bytes().all(|byte| byte.is_ascii_graphic()),
        "that is no access token; `ntfy token add` makes one that begins with tk_"
    );
    Ok(token.into())
}

/// Replaces the same topic, and gives the name.
pub fn save(topic: Ntfy, health: Health, folders: &Folders) -> Result<String> {
    let name = Targets::change(folders, |stored| {
        let is_same =
            |route: &Route| matches!(route, Route::Ntfy(it) if it.server == topic.server && it.topic == topic.topic);
        let replaced = stored.targets.extract_if(.., |target| is_same(&target.route)).next();
        let free = device_name::first_free("ntfy", |name| stored.targets.iter().any(|target| is_called(target, name)));
        let name = replaced.map_or(free, |target| target.name);
        stored.add(name.clone(), Route::Ntfy(topic));
        if let Some(added) = stored.targets.last_mut() {
            added.health = health;
        }
        Ok(name)
    })?;
    running::reload(folders).map(|_| name)
}

pub fn show_how_to_subscribe(topic: &Ntfy) -> Result<()> {
    say(format_args!(
        "Install the ntfy app on your phone, and subscribe to this topic. It is shown only now.\n\n\
         {BOLD}Server{BOLD:#}  {}\n{BOLD}Topic{BOLD:#}   {}\n",
        topic.server, topic.topic
    ))?;
    if io::stdout().is_terminal() && !topic.for_iphone {
        say(format_args!("{}\nOn Android, scanning this subscribes.", qr::render(&ntfy::app_link(topic), false)?))?;
    }
    Ok(())
}

fn list(json: bool, folders: &Folders) -> Result<()> {
    let listed: Vec<_> = Targets::current(folders)?.targets.iter().map(ListedTarget::of).collect();
    if json {
        return output::json(&listed);
    }
    if listed.is_empty() {
        return say(format_args!("Nothing can alert you; {NO_TARGET}."));
    }
    let row = |ListedTarget { name, kind, host, details, state, fault }| {
        let state = fault.map_or(state.to_owned(), |why| format!("{state}: {why}"));
        [name, format!("{kind}{}", if details { " with details" } else { "" }), host, state]
    };
    say(output::table(listed.into_iter().map(row)).join("\n"))
}

pub fn test(name: Option<&str>, folders: &Folders) -> Result<()> {
    let (sender, mut targets) = (push_sender(folders)?, Targets::current(folders)?.targets);
    ensure!(!targets.is_empty(), "nothing can alert you; {NO_TARGET}");
    targets.retain(|target| name.is_none_or(|name| is_called(target, name)));
    ensure!(!targets.is_empty(), unknown(name.unwrap_or_default()));
    let message = Message::Show(Notification::test());
    let outcomes: Vec<_> = targets.iter().map(|target| sender.deliver(target, &message)).collect();
    running::reload(folders)?;
    for (Target { name, .. }, outcome) in targets.iter().zip(&outcomes) {
        match outcome {
            Ok(()) => say(format_args!("{GOOD}Sent{GOOD:#} a test to {name}. Your phone should ring."))?,
            Err(failure) => say(format_args!("{BAD}Cannot alert{BAD:#} {name}: {failure}"))?,
        }
    }
    ensure!(outcomes.iter().all(Result::is_ok), "a test failed; mend that target, or run `clv push remove NAME`");
    Ok(())
}

fn remove(name: &str, folders: &Folders) -> Result<()> {
    let _reload = Client::reload_on_drop(folders);
    let removed = Targets::change(folders, |stored| {
        stored.targets.extract_if(.., |target| is_called(target, name)).last().with_context(|| unknown(name))
    })?;
    running::reload(folders).context("it is off the list, but the daemon may use it until you restart that")?;
    say(format_args!("Removed {}.", removed.name))
}

fn is_called(target: &Target, name: &str) -> bool {
    device_name::are_same(&target.name, name)
}

fn unknown(name: &str) -> String {
    format!("no push target is called {}; `clv push list` lists them", quoted(name))
}
