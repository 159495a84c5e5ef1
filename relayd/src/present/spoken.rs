//! Words for devices that talk: a prompt in one breath, and a reply cut to size.

use pulldown_cmark::{Event, Parser, Tag, TagEnd};

use super::{Action, Ask, Question, text, words};

/// Beyond these, nobody takes in what they approve.
const LONGEST_STATEMENT: usize = 300;
const LONGEST_SPELLED: usize = 450;
const LONGEST_ASKER: usize = 48;
/// Of a statement that is handed to the device beside its wording.
const LONGEST_KEPT: usize = 16 << 10;
/// Our voice ends a prompt in no word that would answer it, should the device hear itself.
pub const SPOKEN_ENDING: &str = "What is your answer?";
pub const WRITTEN_ENDING: &str = "Allow or deny?";
const TOO_LONG_ENDING: &str = "Say no, or use the terminal.";
/// Comes before recognised words whose beginning may be missing.
pub const CLIPPED: char = '…';

/// How a device puts a prompt before its wearer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Medium {
    /// It shows this many characters.
    Screen(usize),
    /// It reads our text aloud with a voice of its own, which may skip symbols.
    OwnVoice,
    /// It plays our speech, and may have no screen.
    OurVoice,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Utterance {
    pub text: String,
    /// What our own voice says, where that differs.
    pub speech: Option<String>,
    /// It waits for an answer, so nothing should follow it.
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
        if !matches!(medium, Medium::Screen(room) if preface.chars().chain(self.text.chars()).count() > room) {
            self.text.insert_str(0, preface);
        }
        self.speech.iter_mut().for_each(|speech| speech.insert_str(0, preface));
    }
}

pub struct Wording {
    pub utterance: Utterance,
    /// The call or plan alone.
    pub statement: String,
    /// All of it was put before the wearer. If not, they can only deny.
    pub is_whole: bool,
    /// The same holds for what "always" would add.
    pub shows_always: bool,
    /// Where that did not fit beside the call, a card of its own that does.
    pub always_card: Option<String>,
}

/// `step` is the position of the question to ask. Buttons need no word on how to answer.
pub fn prompt(ask: &Ask, asker: &str, step: usize, medium: Medium, has_buttons: bool) -> Wording {
    let asker = text::clipped(asker, LONGEST_ASKER);
    let (verb, statement, always) = match ask {
        Ask::Questions(questions) => return question(&questions[step], &asker, medium),
        Ask::Plan(plan) => ("approve the plan".into(), plan.split_whitespace().collect::<Vec<_>>().join(" "), &[][..]),
        Ask::Permission { call, always } => {
            let words::Statement { label, paragraphs } = words::statement(call, false);
            let verb = match call.action {
                Action::Run { .. } => "run".into(),
                Action::Fetch { .. } => "fetch".into(),
                Action::Mcp { .. } | Action::Other => format!("use {label}"),
                _ => label.to_lowercase(),
            };
            (verb, paragraphs.join(" · "), &always[..])
        }
    };
    let statement = text::clipped(&statement, LONGEST_KEPT);
    let ending = &if has_buttons { String::new() } else { format!("\n{WRITTEN_ENDING}") };
    let say = |what: &str| format!("{asker} wants to {verb}: {what}");
    let is_code = matches!(ask, Ask::Permission { .. });
    let is_brief = statement.chars().count() <= LONGEST_STATEMENT;
    let spelled = if is_code && is_brief { spell(&statement) } else { statement.clone() };
    let mut shown = say(&statement);
    if !matches!(medium, Medium::Screen(_)) && is_code && statement.contains(|c| "|&;<>$`*~↵".contains(c)) {
        shown = format!("{shown}\nThat is: {spelled}");
    }
    let fits = |text: &str| match medium {
        Medium::Screen(room) => text.chars().count() + ending.len() <= room,
        Medium::OwnVoice | Medium::OurVoice => true,
    };
    if !is_brief || !fits(&shown) || medium == Medium::OurVoice && spelled.len() > LONGEST_SPELLED {
        // The verdict first, as a screen cuts off the end.
        let start: String = statement.chars().take(LONGEST_STATEMENT).collect();
        let text = format!("Too long to allow here; use the terminal, or deny. {}…", say(&start));
        let speech = format!("{asker} wants to {verb} something too long to read out. {TOO_LONG_ENDING}");
        return Wording {
            utterance: Utterance { text, speech: Some(speech), is_prompt: true },
            statement,
            is_whole: false,
            shows_always: false,
            always_card: None,
        };
    }
    let grants: Vec<_> = always.iter().map(|grant| text::line(&words::grant(grant))).collect();
    let fuller = format!("{shown}\nAlways: {}", grants.join(", "));
    let may_offer = has_buttons && matches!(medium, Medium::Screen(_)) && !grants.is_empty();
    let shows_always = may_offer && fits(&fuller);
    let always_card =
        Some(format!("Always allow {}?", grants.join(", "))).filter(|it| may_offer && !shows_always && fits(it));
    let text = if shows_always { fuller } else { shown } + ending;
    let speech = Some(format!("{}. {SPOKEN_ENDING}", say(&spelled)));
    Wording {
        utterance: Utterance { text, speech, is_prompt: true },
        statement,
        is_whole: true,
        shows_always,
        always_card,
    }
}

/// For a listener who answers on a screen, where all of it is.
pub fn beside_screen(ask: &Ask, asker: &str) -> String {
    let steps = if let Ask::Questions(questions) = ask { questions.len() } else { 1 };
    let read = |step| {
        let Wording { utterance, is_whole, .. } = prompt(ask, asker, step, Medium::OurVoice, true);
        match ask {
            Ask::Questions(_) if !is_whole => "There is a long question on the screen.".to_owned(),
            _ => utterance.aloud().replace(TOO_LONG_ENDING, "It is on the screen."),
        }
    };
    (0..steps).map(read).collect::<Vec<_>>().join("\n")
}

fn question(question: &Question, asker: &str, medium: Medium) -> Wording {
    let options: Vec<_> =
        question.options.iter().zip(1..).map(|(it, number)| format!("{number}: {}", it.label)).collect();
    let how = if question.multiple { "Name one or more." } else { "Which one?" };
    let room = if let Medium::Screen(room) = medium { room } else { 2 * LONGEST_STATEMENT };
    let whole = format!("{asker} asks: {} {}. {how}", question.text, options.join(". "));
    let (text, statement) = (text::clipped(&whole, room), text::clipped(&question.text, room));
    let is_whole = text == text::line(&whole);
    let text = if is_whole { text } else { format!("Too long to answer here; use the terminal. {text}") };
    // The echo of "Which one?" would pick the first.
    let speech = is_whole.then(|| format!("{} {SPOKEN_ENDING}", text.trim_end_matches(" Which one?")));
    Wording {
        utterance: Utterance { text, speech, is_prompt: true },
        statement,
        is_whole,
        shows_always: false,
        always_card: None,
    }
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
        (']', "close bracket"), ('{', "open brace"), ('}', "close brace"), (text::NEWLINE_MARK, "new line"),
        (text::TAB_MARK, "tab"), ('·', "and"),
    ];
    let spell_word = |word: &str| {
        // A voice would run "rf" together, and -R is not -r.
        let flags = word.strip_prefix('-').unwrap_or_default().chars().take_while(char::is_ascii_alphabetic).count();
        let is_flag = |at: usize| (1..=flags).contains(&at);
        let name = |(at, c): (usize, char)| match NAMES.iter().find(|(symbol, _)| *symbol == c) {
            Some((_, name)) => format!(" {name} "),
            None if is_flag(at) && c.is_uppercase() => format!(" capital {c} "),
            None if is_flag(at) => format!(" {c} "),
            None if c.is_ascii_alphanumeric() => c.into(),
            None => format!(" unicode {:X} ", c as u32),
        };
        let named = word.char_indices().map(name).collect::<String>().split_whitespace().collect::<Vec<_>>().join(" ");
        // Without a pause after it, "a" is read as the article, and is hardly heard.
        named.replace(" a ", " a, ").replace(" A ", " A, ")
    };
    // "rm -rf / tmp" is not "rm -rf /tmp", so a space beside a symbol is said.
    let mut spoken = String::new();
    for (word, before) in
        text.split(' ').zip([""].into_iter().chain(text.split(' '))).filter(|(word, _)| !word.is_empty())
    {
        let is_plain = |c: Option<char>| c.is_some_and(|c| c.is_ascii_alphanumeric());
        let is_clear = is_plain(before.chars().last()) && (is_plain(word.chars().next()) || word.starts_with('-'));
        spoken += if spoken.is_empty() {
            ""
        } else if is_clear {
            ", "
        } else {
            ", space, "
        };
        spoken += &spell_word(word);
    }
    spoken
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
