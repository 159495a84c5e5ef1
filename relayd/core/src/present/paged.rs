//! A prompt as pages for a small screen that cannot scroll.

use super::pages::{Paragraph, Screen};
use super::{Action, Always, Ask, Choice, Grant, Presentation, Question, Request, ToolCall, text, words};

const LONGEST_HINT: usize = 100;

pub fn present(request: Request, screen: Screen) -> Presentation {
    let asker = request.asker.map(Paragraph::prose);
    let whole = match request.ask {
        _ if request.is_too_large() => None,
        Ask::Permission { call, always } => permission(call, always, asker, screen),
        Ask::Questions(questions) => question(&questions[request.question], request.asker, screen),
        Ask::Plan { text, .. } => plan(text, asker, screen),
        Ask::Form(_) => None,
    };
    whole.unwrap_or_else(|| too_long(request, screen))
}

fn permission(call: &ToolCall, always: &[Grant], asker: Option<Paragraph>, screen: Screen) -> Option<Presentation> {
    let statement = words::statement(call);
    let mut paragraphs = Vec::from_iter(asker);
    paragraphs.extend(statement.safe_paragraphs().map(Paragraph::Prose));
    paragraphs.extend(words::changed_lines(call).into_iter().map(Paragraph::Code));
    let mut pages = screen.pages(statement.label, &paragraphs)?;

    let grants: Vec<_> = always.iter().map(words::grant).collect();
    paragraphs.push(Paragraph::prose(&format!("Always: {}", grants.join(", "))));
    let always = if grants.is_empty() {
        Always::NotOffered
    } else if let Some(fuller) = screen.pages(statement.label, &paragraphs).filter(|it| it.len() == pages.len()) {
        pages = fuller;
        Always::BesideCall
    } else {
        own_pages(grants, always, screen)
    };
    Some(Presentation { pages, may_allow: true, always, ..Presentation::default() })
}

fn own_pages(lines: Vec<String>, grants: &[Grant], screen: Screen) -> Always {
    let paragraphs: Vec<_> = lines.iter().map(|line| Paragraph::prose(line)).collect();
    let label = if grants.iter().any(Grant::is_mode) { "Hold to grant" } else { "Always allow" };
    screen.pages(label, &paragraphs).map_or(Always::NotOffered, Always::OnOwnPages)
}

fn plan(plan: &str, asker: Option<Paragraph>, screen: Screen) -> Option<Presentation> {
    let mut paragraphs = Vec::from_iter(asker);
    let plan = if plan.trim().is_empty() { "(none was written)" } else { words::bounded(plan.trim()) };
    paragraphs.extend(plan.lines().map(str::trim).filter(|line| !line.is_empty()).map(Paragraph::prose));
    let pages = screen.pages("Plan", &paragraphs).filter(|_| plan.len() < words::LONGEST_STATED)?;
    Some(Presentation { pages, may_allow: true, ..Presentation::default() })
}

/// The question is on each option's page if it fits there, and else on pages before them.
fn question(question: &Question, asker: Option<&str>, screen: Screen) -> Option<Presentation> {
    let asked = Paragraph::prose(&asker.map_or_else(|| question.text.clone(), |it| format!("{it} {}", question.text)));
    let label = if question.multiple { "Pick any" } else { "Pick" };
    let option_page = |before: Option<&Paragraph>, option: &Choice, number: usize| {
        let preview = if option.preview.is_some() { " [preview at the desk]" } else { "" };
        let offer = Paragraph::prose(&format!("> {} ({number}/{}){preview}", option.label, question.options.len()));
        let page = screen.page(label, &Vec::from_iter(before.cloned().into_iter().chain([offer])))?;
        Some(screen.fill_up(page, &text::clipped(&option.description, LONGEST_HINT)))
    };
    let option_pages = |before| -> Option<Vec<_>> {
        question.options.iter().zip(1..).map(|(option, number)| option_page(before, option, number)).collect()
    };
    let (pages, options) = match option_pages(Some(&asked)).filter(|options| !options.is_empty()) {
        Some(options) => (Vec::new(), options),
        None => (screen.pages("Question", std::slice::from_ref(&asked))?, option_pages(None)?),
    };
    Some(Presentation { pages, options, may_allow: true, ..Presentation::default() })
}

fn too_long(request: Request, screen: Screen) -> Presentation {
    let (tool, summary) = words::headline(request.ask);
    let always = match request.ask {
        Ask::Permission { call, always } if covers_unseen_edit(always, call) => {
            let grants = request.asker.map(str::to_owned).into_iter().chain(always.iter().map(words::grant));
            own_pages(grants.chain(["This one too, unseen".into()]).collect(), always, screen)
        }
        _ => Always::NotOffered,
    };
    let mode = request.ask.grants().iter().find(|grant| grant.is_mode());
    let verdict = match (mode, &always) {
        _ if matches!(request.ask, Ask::Form(_)) => "Fill in on the phone".into(),
        (Some(Grant::Mode(words, _)), Always::OnOwnPages(_)) => {
            format!("Edit too long: use the terminal, or hold to {words}")
        }
        _ => "Prompt too long: answer in the terminal".into(),
    };
    Presentation {
        pages: vec![screen.glimpse(&verdict, &format!("{tool} {summary}"))],
        always,
        ..Presentation::default()
    }
}

/// Whether the agent would have made this edit unasked, had `grants` been given before it.
fn covers_unseen_edit(grants: &[Grant], call: &ToolCall) -> bool {
    let (Action::Edit { file, .. } | Action::Write { file, .. }) = &call.action else { return false };
    file.is_ordinary() && call.arguments.is_empty() && grants.iter().any(Grant::is_mode)
}
