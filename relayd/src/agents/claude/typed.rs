//! What the user typed, out of a message to which Claude Code and its editor extensions add tagged context.

const PASTE: &str = "pasted_content";
/// The tags of such context. A user's own markup, such as `<div>` or `<my_notes>`, stays.
#[rustfmt::skip]
const CONTEXT: [&str; 12] = [
    "system-reminder", "session-context", "browser_instruction", "task-notification", "user-prompt-submit-hook",
    "bash-stdout", "bash-stderr", "local-command-stdout", "local-command-stderr", "local-command-caveat",
    "artifact-view-context", "preview-annotation-context",
];

pub fn typed(message: &str) -> String {
    let (mut words, mut rest) = (String::new(), message);
    while let Some(start) = rest.find('<') {
        words += &rest[..start];
        rest = &rest[start..];
        let name = tag_name(rest);
        if let Some((pasted, after)) = (name == PASTE).then(|| paste(rest)).flatten() {
            words.truncate(words.strip_suffix("\n\n").unwrap_or(&words).len());
            words += &pasted.replace(&format!("<\\/{PASTE}"), &format!("</{PASTE}"));
            rest = after.strip_prefix("\n\n").unwrap_or(after);
        } else if is_context(name, rest) {
            match after_element(name, rest) {
                Some(after) => rest = after,
                // A tag that nothing closes is the user's, or was cut short with the message. Either way it ends here.
                None if words.is_empty() || words.ends_with('\n') => rest = "",
                None => return (words + rest).trim().into(),
            }
        } else {
            words.push('<');
            rest = &rest[1..];
        }
    }
    (words + rest).trim().into()
}

/// Empty unless `text` begins with an opening tag.
fn tag_name(text: &str) -> &str {
    let end = text[1..].find(|c: char| !c.is_ascii_alphanumeric() && c != '_' && c != '-');
    end.filter(|end| text[1 + end..].starts_with(['>', ' '])).map_or("", |end| &text[1..=end])
}

fn is_context(name: &str, element: &str) -> bool {
    CONTEXT.contains(&name)
        || holds_selection(name)
        || ["<terminal name=", "<browser tabGroupId="].iter().any(|opening| element.starts_with(opening))
}

fn holds_selection(name: &str) -> bool {
    name.starts_with("ide_") || name.ends_with("-selected-element")
}

/// The pasted text, and what follows it.
fn paste(element: &str) -> Option<(&str, &str)> {
    let (_, inside) = element.split_once('>')?;
    // Claude Code escapes the closing tag inside a paste.
    let (pasted, closing) = inside.split_once(&format!("</{PASTE}")).unwrap_or((inside, ">"));
    let pasted = pasted.strip_prefix('\n').unwrap_or(pasted);
    Some((pasted.strip_suffix('\n').unwrap_or(pasted), closing.split_once('>').map_or("", |(_, after)| after)))
}

/// An element may hold its own closing tag, so the last one counts: of all, or else before the next such element.
fn after_element<'a>(name: &str, element: &'a str) -> Option<&'a str> {
    let (opening, closing) = (format!("<{name}"), format!("</{name}"));
    let first = element.find(&closing)?;
    let next =
        element[first..].find(&opening).filter(|_| !holds_selection(name)).map_or(element.len(), |at| first + at);
    let last = element[..next].rfind(&closing)?;
    Some(element[last..].split_once('>').map_or("", |(_, after)| after))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_message_is_what_was_typed_or_pasted() {
        for (message, expected) in [
            (
                "See \n\n<pasted_content id=\"c\">\na\n<\\/pasted_content>\n</pasted_content id=\"c\">\n\n ok",
                "See a\n</pasted_content> ok",
            ),
            ("<pasted_content id=\"c\">\n<ide_x>a</ide_x>\n</pasted_content id=\"c\">", "<ide_x>a</ide_x>"),
            ("<ide_selection>The user selected:\nkey</ide_selection>\nkey</ide_selection>\nFix it", "Fix it"),
            ("<system-reminder>a</system-reminder>\nGo\n<system-reminder>b</system-reminder>", "Go"),
            (
                "Why? <terminal name=\"zsh\">key</terminal><session-context nonce=\"1\">key</session-context nonce=\"1\">",
                "Why?",
            ),
            ("<ide_selection></ide_selection>key<ide_selection></ide_selection>Go", "Go"),
            ("<command-palette> is broken", "<command-palette> is broken"),
            ("Look\n<ide_opened_file>key", "Look"),
            ("<task-notification>done</task-notification>", ""),
            (
                "Is a < b in <div>x</div> or <my_notes>y</my_notes>? <",
                "Is a < b in <div>x</div> or <my_notes>y</my_notes>? <",
            ),
            ("What is <ide_selection> for?", "What is <ide_selection> for?"),
        ] {
            assert_eq!(typed(message), expected);
        }
    }
}
