//! What may be typed, and in which pieces.

/// The slash commands that open no panel. Only `/compact` may have words after it: `/plan open` starts an editor.
const COMMANDS: [&str; 3] = ["/compact", "/clear", "/plan"];
/// Claude Code quits at any of these.
const EXITS: [&str; 6] = ["exit", "quit", ":q", ":q!", ":wq", ":wq!"];
/// A longer paste, or one of several lines, reaches the model as pasted content and not as the user's words.
const LONGEST_PIECE: usize = 350;
/// Each line is one run of tmux.
const MOST_LINES: usize = 1000;

pub const COMMAND_NEEDS_TYPING: &str = "A slash command works only when it is typed into the terminal, and this \
                                        message cannot be. If it is no command, begin it with another word.";

/// A path such as `/etc/hosts` is none.
pub fn is_command(text: &str) -> bool {
    text.split_whitespace().next().and_then(|word| word.strip_prefix('/')).is_some_and(|name| !name.contains('/'))
}

/// The text with no control character but line feeds, or why it is refused.
pub fn typable(text: &str) -> Result<String, &'static str> {
    let text = text.replace("\r\n", "\n").replace('\r', "\n").replace('\t', "    ");
    let text = text.replace(|c: char| c != '\n' && c.is_control() || c == '\u{feff}', "");
    let text = text.trim();
    if text.is_empty() {
        Err("The message is empty.")
    } else if text.starts_with('!') {
        Err("A message may not begin with \"!\", which would run it as a shell command.")
    } else if is_command(text) && !COMMANDS.contains(&text) && !text.starts_with("/compact ") {
        Err("Only /compact, /clear and /plan work from here. If it is no command, begin it with another word.")
    } else if EXITS.iter().any(|word| text.eq_ignore_ascii_case(word)) {
        Err("That word alone would end Claude Code. Say it in more words.")
    } else if text.lines().count() > MOST_LINES {
        Err("The message has more than 1000 lines.")
    } else {
        Ok(text.to_owned())
    }
}

/// One paste each. A line that is a picture's path is thus pasted alone, which attaches the picture.
pub fn pieces(text: &str) -> Vec<String> {
    let mut pieces = Vec::new();
    // Without the space, Enter would complete an `@name`, or break the line after a backslash.
    for line in format!("{text} ").split_inclusive('\n') {
        let characters: Vec<_> = line.chars().collect();
        pieces.extend(characters.chunks(LONGEST_PIECE).map(String::from_iter));
    }
    pieces
}
