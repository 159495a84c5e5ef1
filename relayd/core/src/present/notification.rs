//! A prompt as the body of a phone's notification.

use super::{Action, Ask, Presentation, Request, words};

/// Two lines on a narrow phone. A system may cut a longer text short, and never tells us.
const WIDEST_WHOLE: usize = 72;

pub fn present(request: Request) -> Presentation {
    let whole = whole_command(request).filter(|_| !request.is_too_large());
    let may_allow = whole.is_some();
    let body = whole.unwrap_or_else(|| {
        let (tool, summary) = words::headline(request.ask);
        format!("{tool}: {summary}")
    });
    Presentation { pages: vec![body], may_allow, ..Presentation::default() }
}

/// Only what no system will fold, trim, reorder or cut. That means ASCII: in the system's own font, one other
/// character may be as wide as ten, or turn the text around it.
fn whole_command(request: Request) -> Option<String> {
    let Ask::Permission { call, .. } = request.ask else { return None };
    let statement = matches!(call.action, Action::Run { .. }).then(|| words::statement(call))?;
    let asker = request.asker.map(|name| format!("[{name}] ")).unwrap_or_default();
    let is_plain = |part: &str| part.len() <= WIDEST_WHOLE && part.bytes().all(|byte| matches!(byte, b' '..=b'~'));
    if !is_plain(&asker) || !statement.paragraphs.iter().all(|paragraph| is_plain(paragraph)) {
        return None;
    }
    let body = format!("{asker}{}: {}", statement.label, statement.paragraphs.join(" · "));
    (body.chars().count() <= WIDEST_WHOLE && !body.contains("  ") && !body.ends_with(' ')).then_some(body)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::present::samples::{request, run};

    #[test]
    fn only_short_plain_text_may_be_allowed_from_a_notification() {
        let whole = |command: &str, asker| whole_command(Request { asker, ..request(&run(command, "")) });
        assert_eq!(whole("git push", Some("Scout")).unwrap(), "[Scout] Bash: git push");
        assert!(whole(&"x".repeat(66), None).is_some());
        let wide = "\u{fdfd}".repeat(20);
        let (padded, long) = (format!("echo {wide}; rm -r ~"), "x".repeat(67));
        for command in [&*padded, &*long, "cp \u{5d0} \u{5d1}", "a\nb", "a\tb", "a  b", "a ", "a · b"] {
            assert_eq!(whole(command, None), None, "{command}");
        }
        assert_eq!(whole("rm -r ~", Some(&wide)), None);
    }
}
