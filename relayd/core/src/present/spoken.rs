//! Words for devices that talk: a prompt in one breath, and a reply cut to size.

use pulldown_cmark::{Event, Parser, Tag, TagEnd};

use super::diff::NO_FINAL_BREAK;
use super::text::{self, NEWLINE_MARK, PART_MARK, SPACE_MARK, TAB_MARK};
use super::{Action, Always, Ask, Presentation, Question, Request, ToolCall, words};

/// Beyond these, nobody takes in what they approve.
const LONGEST_STATEMENT: usize = 300;
const LONGEST_SPELLED: usize = 450;
const LONGEST_ASKER: usize = 48;
/// Our voice ends a prompt in no word that would answer it, should the device hear itself.
pub const SPOKEN_ENDING: &str = "What is your answer?";
pub const WRITTEN_ENDING: &str = "Allow or deny?";
const TOO_LONG_ENDING: &str = "Say no, or use the terminal.";
const FORM_ENDING: &str = "Fill it in on the phone.";
/// Comes before recognised words whose beginning may be missing.
pub const CLIPPED: char = '…';

/// How a device puts a message before its wearer. With both a screen and a voice, either may be all that they get.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Medium {
    pub screen: Option<Room>,
    pub voice: Option<SpokenBy>,
    /// The device's microphone may pick up its own voice.
    pub hears_itself: bool,
    /// Whether the screen's font has a glyph for a character.
    pub font: Font,
    /// The device takes this for the start of an instruction, and not for text.
    pub markup: Option<&'static str>,
}

/// How much of a message is sure to be seen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Room {
    Characters(usize),
    Bytes(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SpokenBy {
    /// The device reads our text aloud, and may skip its symbols.
    Device,
    /// The device plays our speech.
    Daemon,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Font {
    Unicode,
    /// Up to Latin Extended-A, and the usual punctuation.
    Latin,
}

impl Medium {
    pub const ITS_VOICE: Self =
        Self { screen: None, voice: Some(SpokenBy::Device), hears_itself: false, font: Font::Unicode, markup: None };
    pub const OUR_VOICE: Self = Self { voice: Some(SpokenBy::Daemon), ..Self::ITS_VOICE };

    pub const fn screen(characters: usize) -> Self {
        Self { screen: Some(Room::Characters(characters)), voice: None, ..Self::ITS_VOICE }
    }

    /// Spells out what the screen would not draw as it is.
    fn drawable(self, text: &str) -> String {
        let has_glyph = |c| self.font == Font::Unicode || c <= 'ſ' || "…‘’“”–—".contains(c);
        let mut drawn = String::new();
        for (at, c) in text.char_indices() {
            if has_glyph(c) && self.markup.is_none_or(|markup| !text[at..].starts_with(markup)) {
                drawn.push(c);
            } else {
                drawn += &text::code_point(c);
            }
        }
        drawn
    }

    /// Whether the screen, if there is one, shows all of the drawable `text`.
    fn shows(self, text: &str) -> bool {
        match self.screen {
            Some(Room::Characters(room)) => text.chars().count() <= room,
            Some(Room::Bytes(room)) => text.len() <= room,
            None => true,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Utterance {
    pub text: String,
    /// What our own voice says, where that differs.
    pub speech: Option<String>,
    /// The utterance waits for an answer, so nothing should follow it.
    pub is_prompt: bool,
}

impl<T: Into<String>> From<T> for Utterance {
    fn from(text: T) -> Self {
        Self { text: text.into(), ..Self::default() }
    }
}

impl Utterance {
    pub fn aloud(&self) -> &str {
        self.speech.as_ref().unwrap_or(&self.text)
    }

    /// Leaves `preface` out where it would push the rest off the screen.
    pub fn begin_with(&mut self, preface: &str, medium: Medium) {
        let prefaced = medium.drawable(preface) + &self.text;
        if medium.shows(&prefaced) {
            self.text = prefaced;
        }
        if let Some(speech) = &mut self.speech {
            speech.insert_str(0, preface);
        }
    }
}

/// A call or a plan as one safe line, and as a voice must say it.
pub struct Stated {
    verb: String,
    pub line: String,
    spelled: String,
}

pub fn stated(ask: &Ask) -> Stated {
    let (verb, line) = match ask {
        Ask::Permission { call, .. } => return stated_call(call),
        Ask::Plan { text, .. } => {
            let words: Vec<_> = text.split_whitespace().take(words::LONGEST_STATED).collect();
            ("approve the plan", text::line(words::bounded(&words.join(" "))))
        }
        Ask::Questions(questions) => ("ask", text::line(words::bounded(questions.first().map_or("", |it| &it.text)))),
        Ask::Form(_) => ("have a form filled in", words::headline(ask).1),
    };
    Stated { verb: verb.into(), spelled: line.clone(), line }
}

fn stated_call(call: &ToolCall) -> Stated {
    let statement = words::statement(call);
    let verb = match call.action {
        Action::Run { .. } => "run".into(),
        Action::Fetch { .. } => "fetch".into(),
        Action::Mcp { .. } | Action::Other => format!("use {}", statement.label),
        _ => statement.label.to_lowercase(),
    };
    let (paragraphs, changes) = (Vec::from_iter(statement.safe_paragraphs()), words::changed_lines(call));
    let line = [&paragraphs[..], &changes].concat().join(&format!(" {PART_MARK} "));
    let mut spelled = String::new();
    if line.chars().count() <= LONGEST_STATEMENT {
        spelled = paragraphs.iter().map(|paragraph| spell(paragraph)).collect::<Vec<_>>().join("; and ");
        for change in &changes {
            let what = match change.split_at(1) {
                ("-", _) => "remove",
                ("+", _) => "add",
                _ if change == NO_FINAL_BREAK.trim_end() && matches!(call.action, Action::Write { .. }) => {
                    spelled += "; no final line break";
                    continue;
                }
                _ => "keep",
            };
            spelled +=
                &format!("; {what} line: {}", if change.len() == 1 { "empty".into() } else { spell(&change[1..]) });
        }
    }
    Stated { verb, line, spelled }
}

/// Buttons need no word on how to answer.
pub(super) fn present(request: Request, medium: Medium, has_buttons: bool) -> Presentation {
    let asker = text::clipped(request.asker.unwrap_or_default(), LONGEST_ASKER);
    if let Some(asked) = request.ask.questions().get(request.question).filter(|_| !request.is_too_large()) {
        return question(asked, &asker, medium);
    }
    let Stated { verb, line, spelled } = stated(request.ask);
    let say = |what: &str| format!("{asker} wants to {verb}: {what}");
    if matches!(request.ask, Ask::Form(_)) {
        let text = format!("Use the phone or the terminal. {}", say(&line));
        let speech = Some(format!("{}. {FORM_ENDING}", say(&line)));
        return Presentation { pages: vec![medium.drawable(&text)], speech, ..Presentation::default() };
    }
    let question = if medium.hears_itself { SPOKEN_ENDING } else { WRITTEN_ENDING };
    let ending = if has_buttons { String::new() } else { format!("\n{question}") };
    let shown = medium.drawable(&say(&line));
    let has_symbols = spelled != line && !line.split(' ').all(is_plain_word);
    // The spelled-out form comes last, as it is only for the ear: a screen may cut it off.
    let aside = if medium.voice.is_some() && has_symbols { format!("\nThat is: {spelled}") } else { String::new() };

    let is_sayable = medium.voice != Some(SpokenBy::Daemon) || spelled.len() <= LONGEST_SPELLED;
    let is_long = request.is_too_large() || line.chars().count() > LONGEST_STATEMENT;
    if is_long || !is_sayable || !medium.shows(&format!("{shown}{ending}")) {
        // The verdict first, as a screen cuts off the end.
        let start: String = line.chars().take(LONGEST_STATEMENT).collect();
        let text = medium.drawable(&format!("Too long to allow here; use the terminal, or deny. {}…", say(&start)));
        let speech = format!("{asker} wants to {verb} something too long to read out. {TOO_LONG_ENDING}");
        return Presentation { pages: vec![text], speech: Some(speech), ..Presentation::default() };
    }

    let grants: Vec<_> = request.ask.grants().iter().map(|grant| text::line(&words::grant(grant))).collect();
    let grants = medium.drawable(&grants.join(", "));
    let (fuller, own_page) = (format!("{shown}\nAlways: {grants}"), format!("Always allow {grants}?"));
    let (text, always) = if !has_buttons || medium.screen.is_none() || grants.is_empty() {
        (shown, Always::NotOffered)
    } else if medium.shows(&fuller) {
        (fuller, Always::BesideCall)
    } else if medium.shows(&own_page) {
        (shown, Always::OnOwnPages(vec![own_page]))
    } else {
        (shown, Always::NotOffered)
    };
    let speech = Some(format!("{}. {SPOKEN_ENDING}", say(&spelled)));
    Presentation { pages: vec![text + &aside + &ending], speech, may_allow: true, always, options: Vec::new() }
}

/// Such as `main` or `read-me.txt`, which mean the same if a voice skips their symbols.
fn is_plain_word(word: &str) -> bool {
    word.split(['-', '_', '.']).all(|part| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_alphanumeric()))
}

/// For a listener who answers on a screen, where all of it is.
pub fn beside_screen(request: Request) -> String {
    let read = |question| {
        let Presentation { speech, may_allow, .. } = present(Request { question, ..request }, Medium::OUR_VOICE, true);
        match request.ask {
            Ask::Questions(_) if !may_allow => "There is a long question on the screen.".to_owned(),
            _ => speech.unwrap_or_default().replace(TOO_LONG_ENDING, "It is on the screen."),
        }
    };
    (0..request.ask.questions().len().max(1)).map(read).collect::<Vec<_>>().join("\n")
}

fn question(question: &Question, asker: &str, medium: Medium) -> Presentation {
    const LONGEST_UNSEEN: usize = 2 * LONGEST_STATEMENT;
    let options: Vec<_> =
        question.options.iter().zip(1..).map(|(it, number)| format!("{number}: {}", it.label)).collect();
    let has_previews = question.options.iter().any(|option| option.preview.is_some());
    let previews = if has_previews { " Their previews are at the desk." } else { "" };
    let how = if question.multiple { "Name one or more." } else { "Which one?" };
    let whole = format!("{asker} asks: {} {}.{previews} {how}", question.text, options.join(". "));
    let whole = text::line(words::bounded(&whole));
    let text = medium.drawable(&whole);
    if !medium.shows(&text) || medium.screen.is_none() && text.chars().count() > LONGEST_UNSEEN {
        let start: String = whole.chars().take(LONGEST_STATEMENT).collect();
        let text = medium.drawable(&format!("Too long to answer here; use the terminal. {start}…"));
        return Presentation { pages: vec![text], ..Presentation::default() };
    }
    // The echo of "Which one?" would pick the first.
    let speech = Some(format!("{} {SPOKEN_ENDING}", whole.trim_end_matches(" Which one?")));
    Presentation { pages: vec![text], speech, may_allow: true, ..Presentation::default() }
}

/// Names every symbol, so that a voice skips none. `text` must be safe to show.
pub fn spell(text: &str) -> String {
    #[rustfmt::skip]
    const NAMES: [(char, &str); 35] = [
        ('-', "dash"), ('/', "slash"), ('\\', "backslash"), ('|', "pipe"), ('&', "ampersand"), (';', "semicolon"),
        (':', "colon"), ('<', "less than"), ('>', "greater than"), ('$', "dollar"), ('`', "backtick"), ('*', "star"),
        ('~', "tilde"), ('.', "dot"), (',', "comma"), ('=', "equals"), ('+', "plus"), ('_', "underscore"),
        ('!', "bang"), ('?', "question mark"), ('#', "hash"), ('%', "percent"), ('@', "at"), ('^', "caret"),
        ('"', "quote"), ('\'', "single quote"), ('(', "open paren"), (')', "close paren"), ('[', "open bracket"),
        (']', "close bracket"), ('{', "open brace"), ('}', "close brace"), (NEWLINE_MARK, "new line"),
        (TAB_MARK, "tab"), (SPACE_MARK, "space"),
    ];
    let spell_word = |word: &str| {
        // A voice would run "rf" together, and -R is not -r.
        let flags = word.strip_prefix('-').unwrap_or_default().chars().take_while(char::is_ascii_alphabetic).count();
        let is_flag = |at: usize| (1..=flags).contains(&at);
        let name = |(at, c): (usize, char)| match NAMES.iter().find(|(symbol, _)| *symbol == c) {
            Some((_, name)) => format!(" {name} "),
            None if is_flag(at) && c.is_uppercase() => format!(" capital {c} "),
            None if is_flag(at) => format!(" {c} "),
            None if c.is_ascii_uppercase() && !word[..at].ends_with(|it: char| it.is_ascii_uppercase()) => {
                let is_run = word[at + 1..].starts_with(|it: char| it.is_ascii_uppercase());
                format!(" {} {c}", if is_run { "capitals" } else { "capital" })
            }
            None if c.is_ascii_alphanumeric() => c.into(),
            None => format!(" unicode {:X} ", c as u32),
        };
        let named = word.char_indices().map(name).collect::<String>().split_whitespace().collect::<Vec<_>>().join(" ");
        // Without a pause after it, "a" is read as the article, and is hardly heard.
        named.replace(" a ", " a, ").replace(" A ", " A, ")
    };
    // "rm -rf / tmp" is not "rm -rf /tmp", so a space beside a symbol is said. So is indentation.
    let is_plain = |c: Option<char>| c.is_some_and(|c| c.is_ascii_alphanumeric());
    let (mut spoken, mut before, mut spaces) = (Vec::new(), "", 0);
    for word in text.split(' ') {
        if !word.is_empty() {
            let is_clear = is_plain(before.chars().last()) && (is_plain(word.chars().next()) || word.starts_with('-'));
            match spaces {
                0 => {}
                1 if is_clear => {}
                1 => spoken.push("space".into()),
                _ => spoken.push(format!("{spaces} spaces")),
            }
            spoken.push(spell_word(word));
            (before, spaces) = (word, 0);
        }
        spaces += 1;
    }
    spoken.join(", ")
}

/// Markdown as plain text of at most `limit` characters, cut at a sentence where it can be.
pub fn reply(markdown: &str, limit: usize) -> String {
    let (mut plain, mut lists) = (String::new(), Vec::new());
    for event in Parser::new(&markdown[..markdown.floor_char_boundary(16 * limit)]) {
        match event {
            Event::Text(text) | Event::Code(text) | Event::Html(text) | Event::InlineHtml(text) => plain += &text,
            Event::SoftBreak | Event::HardBreak => plain.push('\n'),
            Event::Start(Tag::List(first)) => {
                end_line(&mut plain);
                lists.push(first);
            }
            Event::End(TagEnd::List(_)) => _ = lists.pop(),
            // The wearer may answer with "the second one".
            Event::Start(Tag::Item) => {
                if let Some(Some(number)) = lists.last_mut() {
                    plain += &format!("{number}. ");
                    *number += 1;
                }
            }
            Event::Start(Tag::CodeBlock(_)) | Event::End(TagEnd::Paragraph | TagEnd::Heading(_) | TagEnd::Item) => {
                end_line(&mut plain);
            }
            _ => {}
        }
    }
    // An entity such as `&#27;` has only now become a character.
    let plain = text::prose(plain.trim());
    let Some((end, _)) = plain.char_indices().nth(limit - 1).filter(|_| plain.chars().count() > limit) else {
        return plain.into();
    };
    let boundary = [". ", "\n", " "].iter().find_map(|mark| plain[..end].rfind(mark).filter(|&at| at > end / 2));
    format!("{}…", &plain[..boundary.unwrap_or(end)])
}

fn end_line(text: &mut String) {
    if !text.ends_with('\n') {
        text.push('\n');
    }
}

#[cfg(test)]
mod tests;
