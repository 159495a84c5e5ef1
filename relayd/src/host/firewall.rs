//! Whether this machine's firewall lets devices in, as far as that can be told without root.

use std::{env, fs};

use super::program;

const SOCKET_FILTER: &str = "/usr/libexec/ApplicationFirewall/socketfilterfw";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PortAccess {
    Allows,
    Blocks,
    Unknown,
}

/// A firewall that is switched on.
#[derive(Debug)]
pub struct Firewall {
    pub name: &'static str,
    pub access: PortAccess,
    pub how_to_open: String,
}

/// Where the facts come from. Each is `None` if it is absent, or not ours to see.
struct SystemFacts<'a> {
    read: &'a dyn Fn(&str) -> Option<String>,
    ask: &'a dyn Fn(&str, &[&str]) -> Option<String>,
}

pub fn inspect(port: u16) -> Vec<Firewall> {
    let system =
        SystemFacts { read: &|path| fs::read_to_string(path).ok(), ask: &|name, args| program::ask(name, args) };
    if cfg!(target_os = "macos") {
        let clv = env::current_exe().and_then(fs::canonicalize).unwrap_or_default();
        return application_firewall(&system, &clv.to_string_lossy()).into_iter().collect();
    }
    [ufw, firewalld, nftables].into_iter().filter_map(|look| look(&system, port)).collect()
}

fn ufw(system: &SystemFacts, port: u16) -> Option<Firewall> {
    let is_set = |path: &str, wanted: &str| {
        let text = (system.read)(path).unwrap_or_default();
        text.lines().any(|line| line.trim().replace(['"', '\''], "").eq_ignore_ascii_case(wanted))
    };
    if !is_set("/etc/ufw/ufw.conf", "ENABLED=yes") {
        return None;
    }
    let accepts = is_set("/etc/default/ufw", "DEFAULT_INPUT_POLICY=ACCEPT");
    let by_default = if accepts { PortAccess::Allows } else { PortAccess::Blocks };
    let access = (system.read)("/etc/ufw/user.rules")
        .map_or(PortAccess::Unknown, |rules| rules.lines().find_map(|line| ufw_rule(line, port)).unwrap_or(by_default));
    Some(Firewall { name: "ufw", access, how_to_open: format!("run `sudo ufw allow {port}/tcp`") })
}

/// `### tuple ### ACTION PROTOCOL PORTS TO SOURCE_PORTS FROM [APP APP] DIRECTION`
fn ufw_rule(line: &str, port: u16) -> Option<PortAccess> {
    let fields: Vec<_> = line.strip_prefix("### tuple ### ")?.split_whitespace().collect();
    let [action, "tcp" | "any", ports, _, _, from, ref rest @ ..] = fields[..] else { return None };
    let is_inbound = rest.iter().any(|field| *field == "in" || field.starts_with("in_"));
    if !is_inbound || !(ports == "any" || names_port(ports, port)) {
        return None;
    }
    match action.split('_').next()? {
        "allow" | "limit" => Some(PortAccess::Allows),
        // A rule against one sender says nothing of a device.
        "deny" | "reject" if from == "0.0.0.0/0" && rest.contains(&"in") => Some(PortAccess::Blocks),
        _ => None,
    }
}

fn firewalld(system: &SystemFacts, port: u16) -> Option<Firewall> {
    (system.ask)("systemctl", &["is-active", "firewalld"]).filter(|state| state == "active")?;
    let access = match (system.ask)("firewall-cmd", &[&format!("--query-port={port}/tcp")]).as_deref() {
        Some("yes") => PortAccess::Allows,
        Some("no") => PortAccess::Blocks,
        _ => PortAccess::Unknown,
    };
    let how_to_open =
        format!("run `sudo firewall-cmd --permanent --add-port={port}/tcp && sudo firewall-cmd --reload`");
    Some(Firewall { name: "firewalld", access, how_to_open })
}

/// Only root can list the rules in force, so this reads the file that the service loads.
fn nftables(system: &SystemFacts, port: u16) -> Option<Firewall> {
    (system.ask)("systemctl", &["is-active", "nftables"]).filter(|state| state == "active")?;
    let rules = ["/etc/nftables.conf", "/etc/sysconfig/nftables.conf"].into_iter().find_map(system.read);
    let how_to_open = format!(
        "add `tcp dport {port} accept` to the input chain in nftables.conf, and run `sudo systemctl reload nftables`"
    );
    let access = rules.map_or(PortAccess::Unknown, |rules| nftables_rules(&rules, port));
    Some(Firewall { name: "nftables", access, how_to_open })
}

/// Judges only the plain files that most machines have.
fn nftables_rules(rules: &str, port: u16) -> PortAccess {
    let lines: Vec<_> = rules.lines().filter_map(|line| line.split('#').next()).collect();
    let has = |words: &[&str]| lines.iter().any(|line| words.iter().all(|word| line.contains(word)));
    let opens_port = |line: &&str| {
        line.split_once("tcp dport").is_some_and(|(_, rest)| rest.contains("accept") && names_port(rest, port))
    };
    let is_beyond_us = ["include", "define", "saddr", "jump", "goto", "vmap", "@"].iter().any(|word| has(&[word]));
    if lines.iter().any(opens_port) || !["drop", "reject", "include"].iter().any(|word| has(&[word])) {
        PortAccess::Allows
    } else if has(&["hook input", "policy drop"]) && !is_beyond_us {
        PortAccess::Blocks
    } else {
        PortAccess::Unknown
    }
}

/// In a list such as `22,4000:5000` or `{ 22, 4000-5000 }`.
fn names_port(list: &str, port: u16) -> bool {
    list.split([',', ' ', '{', '}']).any(|item| {
        let (first, last) = item.split_once([':', '-']).unwrap_or((item, item));
        matches!((first.parse::<u16>(), last.parse::<u16>()), (Ok(first), Ok(last)) if (first..=last).contains(&port))
    })
}

/// macOS filters by program, not by port.
fn application_firewall(system: &SystemFacts, clv: &str) -> Option<Firewall> {
    let ask = |args: &[&str]| (system.ask)(SOCKET_FILTER, args).unwrap_or_default().to_lowercase();
    let state = ask(&["--getglobalstate"]);
    if state.contains("disabled") {
        return None;
    }
    let (block_all, app) = (ask(&["--getblockall"]), ask(&["--getappblocked", clv]));
    let allow_clv = "allow clv in System Settings > Network > Firewall > Options";
    let (access, how_to_open) = if state.contains("state = 2") || block_all.contains("enabled") {
        (
            PortAccess::Blocks,
            "turn off \"Block all incoming connections\" in System Settings > Network > Firewall > Options",
        )
    } else if app.contains("is blocked") {
        (PortAccess::Blocks, allow_clv)
    } else {
        (if app.contains("is permitted") { PortAccess::Allows } else { PortAccess::Unknown }, allow_clv)
    };
    Some(Firewall { name: "the application firewall", access, how_to_open: how_to_open.into() })
}

#[cfg(test)]
mod tests {
    use super::PortAccess::*;
    use super::*;

    /// Each fact is a path, or one of a command's arguments, with its text.
    fn access_by(look: fn(&SystemFacts, u16) -> Option<Firewall>, facts: &[(&str, &str)]) -> Option<PortAccess> {
        let read = |name: &str| facts.iter().find(|(key, _)| *key == name).map(|(_, text)| text.to_string());
        look(&SystemFacts { read: &read, ask: &|_, args| args.iter().copied().find_map(read) }, 4317)
            .map(|it| it.access)
    }

    #[test]
    fn ufw_follows_the_first_rule_that_matches() {
        let on = ("/etc/ufw/ufw.conf", "# ENABLED=no\nENABLED=yes\n");
        assert_eq!(access_by(ufw, &[("/etc/ufw/ufw.conf", "# ENABLED=yes\nENABLED=no")]), None);
        assert_eq!(access_by(ufw, &[on]), Some(Unknown));
        let open = ("/etc/default/ufw", "DEFAULT_INPUT_POLICY=\"ACCEPT\"");
        assert_eq!(access_by(ufw, &[on, open, ("/etc/ufw/user.rules", "")]), Some(Allows));
        for (rules, expected) in [
            ("allow tcp 22 * any * OpenSSH - in", Blocks),
            ("allow tcp 4317 * any * in", Allows),
            ("allow tcp 43170 * any * in;allow udp 4317 * any * in;allow tcp 4317 * any * out", Blocks),
            ("allow_log tcp 80,4000:5000 * any * in_wlan0", Allows),
            ("deny any any * any 10.0.0.9 in;allow any any * any 192.168.1.0/24 in", Allows),
            ("deny tcp 4317 * any * in;allow tcp 4317 * any * in", Blocks),
        ] {
            let file = format!("### tuple ### {}", rules.replace('*', "0.0.0.0/0").replace(';', "\n### tuple ### "));
            assert_eq!(access_by(ufw, &[on, ("/etc/ufw/user.rules", &file)]), Some(expected), "{rules}");
        }
    }

    #[test]
    fn firewalld_is_asked() {
        assert_eq!(access_by(firewalld, &[("firewalld", "inactive")]), None);
        for (answer, expected) in [("yes", Allows), ("no", Blocks), ("", Unknown)] {
            let facts = [("firewalld", "active"), ("--query-port=4317/tcp", answer)];
            assert_eq!(access_by(firewalld, &facts), Some(expected));
        }
    }

    #[test]
    fn nftables_is_judged_only_where_its_file_is_plain() {
        assert_eq!(access_by(nftables, &[("nftables", "active")]), Some(Unknown));
        for (policy, rule, expected) in [
            ("accept", "", Allows),
            ("accept", "include \"/etc/nftables.d/*\"", Unknown),
            ("drop", "tcp dport 22 accept # tcp dport 4317 accept", Blocks),
            ("drop", "tcp dport { 22, 4300-4400 } accept", Allows),
            ("drop", "ip saddr 192.168.1.0/24 accept", Unknown),
        ] {
            let file = format!("chain input {{\n type filter hook input priority 0; policy {policy};\n {rule}\n}}");
            let facts = [("nftables", "active"), ("/etc/nftables.conf", &file)];
            assert_eq!(access_by(nftables, &facts), Some(expected), "{rule}");
        }
    }

    #[test]
    fn macos_filters_by_program() {
        let look = |system: &SystemFacts, _| application_firewall(system, "/bin/clv");
        assert_eq!(access_by(look, &[("--getglobalstate", "Firewall is disabled. (State = 0)")]), None);
        for (fact, expected) in [
            (("--getblockall", "Firewall has block all state set to enabled."), Blocks),
            (("--getappblocked", "Incoming connection to /bin/clv is blocked."), Blocks),
            (("--getappblocked", "Incoming connection to /bin/clv is permitted."), Allows),
            (("--getappblocked", "The application is not part of the firewall"), Unknown),
        ] {
            assert_eq!(
                access_by(look, &[("--getglobalstate", "Firewall is enabled. (State = 1)"), fact]),
                Some(expected)
            );
        }
    }
}
