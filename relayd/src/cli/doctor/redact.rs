//! The last guard on a finding's way to a bug report. Checks leave out what they know to be
//! private; this cleans what they pass on, such as paths and errors.

use std::env;
use std::net::{IpAddr, SocketAddr};
use std::path::Path;

use crate::host::addresses;
use clv_core::present::text;

const SHORTEST_TOKEN: usize = 32;

pub struct Redactor {
    homes: Vec<String>,
    users: Vec<String>,
}

impl Redactor {
    pub fn new(home: &Path) -> Self {
        let homes = [home.canonicalize().ok(), Some(home.components().collect())].into_iter().flatten();
        let users = [env::var_os("USER"), env::var_os("LOGNAME"), home.file_name().map(Into::into)].into_iter();
        Self {
            homes: homes.filter(|home| home.parent().is_some()).map(|home| home.display().to_string()).collect(),
            users: users.flatten().filter(|name| !name.is_empty()).map(|name| name.display().to_string()).collect(),
        }
    }

    pub fn clean(&self, text: &str) -> String {
        let text = self.homes.iter().fold(text.to_owned(), |text, home| replace_whole(&text, home, "~", " `\"'(="));
        // Replace the name in paths only, or a user called "claude" would garble every line.
        let text = self.users.iter().fold(text, |text, user| replace_whole(&text, user, "<user>", "/-"));
        let is_break = |c: char| !c.is_ascii_alphanumeric() && !".:[]".contains(c);
        let clean_word = |piece: &str| {
            let word = piece.trim_end_matches(is_break).trim_end_matches(['.', ':']);
            format!("{}{}", stand_in(word).unwrap_or(word), &piece[word.len()..])
        };
        text::line(&text.split_inclusive(is_break).map(clean_word).collect::<String>())
    }
}

/// Replaces `name` where it begins the text or follows one of `openers`, and is no longer name's start.
fn replace_whole(text: &str, name: &str, stand_in: &str, openers: &str) -> String {
    let (mut cleaned, mut done) = (String::new(), 0);
    for (start, _) in text.match_indices(name) {
        let end = start + name.len();
        let is_opened = text[..start].chars().next_back().map_or(name.starts_with('/'), |c| openers.contains(c));
        if is_opened && !text[end..].starts_with(char::is_alphanumeric) {
            cleaned.extend([&text[done..start], stand_in]);
            done = end;
        }
    }
    cleaned + &text[done..]
}

fn stand_in(word: &str) -> Option<&'static str> {
    let ip = word.parse::<SocketAddr>().map(|it| it.ip()).or(word.trim_matches(['[', ']']).parse::<IpAddr>());
    if ip.is_ok_and(|ip| !addresses::is_private(ip) && !ip.is_loopback() && !ip.is_unspecified()) {
        return Some("<public address>");
    }
    word.split(|c: char| !c.is_ascii_hexdigit()).any(|run| run.len() >= SHORTEST_TOKEN).then_some("<token>")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_identifies_the_user_is_replaced() {
        let redactor = Redactor { homes: vec!["/home/dev".into()], users: vec!["dev".into()] };
        for (text, expected) in [
            ("/home/dev/.claude/projects/-home-dev-app: gone", "~/.claude/projects/-home-<user>-app: gone"),
            ("/mnt/home/dev/x, /home/devices and a dev", "/mnt/home/<user>/x, /home/devices and a dev"),
            (
                "203.0.113.9:80, [2001:db8::1]:80 or 2001:db8::2.",
                "<public address>, <public address> or <public address>.",
            ),
            ("[::]:4317, 10.0.0.2:80 and 2.1.358", "[::]:4317, 10.0.0.2:80 and 2.1.358"),
            ("token=00112233445566778899aabbccddeeff&é", "token=<token>&é"),
        ] {
            assert_eq!(redactor.clean(text), expected);
        }
        assert!(!redactor.clean("a\x1b[2J\nb").contains(['\x1b', '\n']));
    }
}
