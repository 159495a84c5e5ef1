//! `clv dashboard`: answers the page's calls with the code behind the other commands.

use anyhow::{Result, anyhow, ensure};
use clap::ValueEnum;
use serde_json::{Value, json};

use super::apps::TokenTransfer;
use super::interface::Interface;
use super::output::{self, say};
use super::{apps, doctor, guard, history, pair, revoke, status};
use crate::dashboard::{Dashboard, PageCall};
use crate::host::addresses;
use crate::privacy::Verdict;
use crate::store::devices::{App, Devices};
use crate::store::history::Record;
use crate::store::{Document, Folders};
use clv_core::present::text::quoted;

const HISTORY_SHOWN: usize = 100;

/// Open a page to pair and revoke devices, and to see sessions, history and doctor's findings
///
/// The page is served to this machine only, and only while the command runs.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  clv dashboard\n  clv dashboard --no-open --port 8080")]
pub struct Args {
    /// Only print the link
    #[arg(long)]
    no_open: bool,
    /// The port on 127.0.0.1, such as one that SSH forwards [default: a free one]
    #[arg(long)]
    port: Option<u16>,
}

pub fn run(args: Args, folders: &Folders) -> Result<()> {
    guard::refuse_agent("dashboard")?;
    let dashboard = Dashboard::listen(args.port.unwrap_or(0))?;
    say(&dashboard.link)?;
    output::note("That link works once. It can pair devices, so keep it to yourself.\nCtrl-C stops the dashboard.");
    if !args.no_open {
        // Where there is no browser, the printed link is all that is needed.
        open::that_in_background(&dashboard.link);
    }
    dashboard.serve(|call| perform(call, folders))
}

fn perform(call: PageCall, folders: &Folders) -> Result<Value> {
    Ok(match call {
        PageCall::Apps => App::value_variants().iter().map(describe_app).collect(),
        PageCall::Status => status::for_dashboard(folders),
        PageCall::Doctor => json!(doctor::findings(Interface::Dashboard, folders)),
        PageCall::History => {
            history::latest(folders, HISTORY_SHOWN, &[Verdict::Public])?.iter().rev().map(describe_record).collect()
        }
        PageCall::Pair { name, app, host, replace } => {
            let host = host.as_deref().map(parse_address).transpose()?;
            let options = pair::PairOptions { name, app, host, port: None, proxy_port: None, replace };
            describe_pairing(&pair::pair(&options, Interface::Dashboard, folders)?)
        }
        PageCall::Revoke { name } => json!(revoke::revoke(&name, false, Interface::Dashboard, folders)?),
        PageCall::StopWaiting { name } => {
            ensure!(Devices::load(folders)?.called(&name).is_none(), "{} has been paired again", quoted(&name));
            json!(revoke::revoke(&name, true, Interface::Dashboard, folders)?)
        }
    })
}

/// The parser's own errors name flags.
fn parse_address(text: &str) -> Result<String> {
    const FIX: &str = "give a name or an IP address with no scheme or port, such as desk.local or 192.168.1.20";
    addresses::parse_host(text).map_err(|_| anyhow!("{} is no address that a device can dial; {FIX}", quoted(text)))
}

fn describe_app(app: &App) -> Value {
    json!({"id": app, "description": app.to_possible_value().and_then(|it| it.get_help().map(ToString::to_string))})
}

fn describe_record(record: &Record) -> Value {
    let mut described = json!(record);
    described["answer"] = history::answer(record).into();
    described
}

fn describe_pairing(pairing: &pair::Pairing) -> Value {
    let guide = apps::guide(pairing.device.app);
    let mut described = json!(pairing);
    described["id"] = pairing.device.token_sha256.as_str().into();
    described["scan"] = Value::Null;
    match guide.transfer {
        TokenTransfer::Scan(words) => described["scan"] = words.into(),
        TokenTransfer::Paste { place, text } => {
            described["paste"] = json!({"place": place, "text": text(&pairing.url)})
        }
        TokenTransfer::Copy => {}
    }
    let mut notes = vec![guide.notes];
    notes.extend(pairing.notes.iter().map(String::as_str));
    notes.extend(pairing.certificate.iter().filter_map(|it| it.explanation.as_deref()));
    described["notes"] = notes.join("\n").into();
    described["cautions"] = json!(apps::cautions(pairing.device.app));
    described["warnings"] = pairing.unreachable_warning(Interface::Dashboard).into_iter().collect();
    described
}
