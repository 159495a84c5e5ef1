//! `clv notify`

use anyhow::Result;
use jiff::Timestamp;

use super::guard;
use super::output::{self, local_time, say};
use crate::control::outbox::{Draft, OutboxClient};
use crate::store::Folders;
use clv_core::conversation::outbox::Item;
use clv_core::present::message::Author;
use clv_core::present::text;

const LONGEST_LISTED: usize = 60;

/// Send a message to your devices, now or later
///
/// It outlasts a restart and a sleeping laptop, and waits up to 24 hours for a device.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  make; clv notify \"The build has ended\"\n  clv notify --in 10m Check the oven\n  \
                        clv notify --at 9:00 --device phone Stand-up\n  clv notify --list"
)]
pub struct Args {
    /// Up to 500 characters; several words are joined by spaces
    #[arg(required_unless_present_any = ["list", "cancel"])]
    text: Vec<String>,
    /// Only to the device with this name [default: any]
    #[arg(long, value_name = "NAME")]
    device: Option<String>,
    /// After this long, such as 10m or 1h30m
    #[arg(long = "in", value_name = "DURATION", conflicts_with = "at")]
    after: Option<String>,
    /// At this local time, such as 9:00, 5:30pm or "2030-12-24 18:00"
    #[arg(long, value_name = "TIME")]
    at: Option<String>,
    /// Show what has not been delivered yet
    #[arg(long, conflicts_with_all = ["text", "device", "after", "at", "cancel"])]
    list: bool,
    /// Take back what has not been delivered yet
    #[arg(long, value_name = "ID", conflicts_with_all = ["text", "device", "after", "at"])]
    cancel: Option<String>,
    /// Print {id, device, origin, text, due} as JSON, or with --list a list of those
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args, folders: &Folders) -> Result<()> {
    let outbox = OutboxClient::find(folders);
    if args.list {
        return if args.json { output::json(&outbox.waiting()?) } else { list(&outbox.waiting()?) };
    }
    if let Some(id) = &args.cancel {
        let item = outbox.cancel(id)?;
        return if args.json {
            output::json(&item)
        } else {
            say(format_args!("Cancelled: {}", text::line(&item.text)))
        };
    }
    let item = outbox.add(Draft {
        text: &args.text.join(" "),
        author: if guard::is_run_by_agent() {
            Author::Agent(crate::agents::names().unspecified())
        } else {
            Author::User
        },
        device: args.device.as_deref(),
        after: args.after.as_deref(),
        at: args.at.as_deref(),
    })?;
    if args.json { output::json(&item) } else { say(outbox.outlook(&item)) }
}

fn list(items: &[Item]) -> Result<()> {
    if items.is_empty() {
        return say("Nothing waits.");
    }
    let row = |item: &Item| {
        let due = if item.due <= Timestamp::now() { "now".into() } else { local_time(item.due) };
        let device = text::line(item.device.as_deref().unwrap_or("any"));
        [item.id.clone(), due, device, text::clipped(&item.text, LONGEST_LISTED)]
    };
    output::say_table(["ID", "DUE", "DEVICE", "TEXT"], items.iter().map(row))
}
