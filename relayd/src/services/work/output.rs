//! One piece of a call's output, masked and safe to show. Only the lines around that piece are looked at.

use std::ops::Range;

use clv_core::present::{secrets, text};
use clv_core::protocol::{Output, Style};
use memchr::memmem;

use super::colours::{Pen, StyledLine};

const PIECE: usize = 32 << 10;
/// What is read before a piece, for a colour or a private key that begins there.
const LEAD_IN: usize = 32 << 10;
/// A cursor is the offset of a line's end in these units, less the bytes before that end which were already sent. So a
/// line is always masked whole, however many pieces it makes.
const CURSOR_UNIT: u64 = 1 << 27;
/// How `git diff`, `diff -r`, and `head` with several files, begin each file's lines.
const FILE_HEADERS: [&str; 2] = ["diff -", "==> "];

pub struct OutputPiece {
    pub output: Output,
    pub lacks_lines: bool,
}

/// `None` if `before` lies beyond the output.
pub fn piece(raw: &[u8], before: Option<u64>, is_private: impl Fn(&str) -> bool) -> Option<OutputPiece> {
    let (end, sent) = match before {
        Some(before) => (before.div_ceil(CURSOR_UNIT) as usize, (before.wrapping_neg() % CURSOR_UNIT) as usize),
        None => (raw.len(), 0),
    };
    if end > raw.len() {
        return None;
    }
    let end = if end == 0 { 0 } else { memchr::memchr(b'\n', &raw[end - 1..]).map_or(raw.len(), |at| end + at) };
    let start = start_of_line(raw, end.saturating_sub(PIECE));
    let (runs, lacks_lines) = clean(raw, start..end, is_private);

    let unsent = runs.iter().map(|(text, _)| text.len()).sum::<usize>().checked_sub(sent)?;
    let from = if unsent > PIECE + PIECE / 2 { unsent - PIECE } else { 0 };
    let mut output = styled(&runs, from..unsent);
    output.before = match from {
        0 => (start > 0).then(|| start as u64 * CURSOR_UNIT),
        _ => Some(end as u64 * CURSOR_UNIT - (sent + PIECE) as u64),
    };
    Some(OutputPiece { output, lacks_lines })
}

fn start_of_line(raw: &[u8], offset: usize) -> usize {
    memchr::memrchr(b'\n', &raw[..offset]).map_or(0, |newline| newline + 1)
}

/// Those whole lines as runs of one pen, and whether a private one was left out.
fn clean(raw: &[u8], lines: Range<usize>, is_private: impl Fn(&str) -> bool) -> (Vec<(String, Pen)>, bool) {
    let lead_in = start_of_line(raw, lines.start.saturating_sub(LEAD_IN));
    let (mut pen, mut parsed) = (Pen::default(), Vec::new());
    for line in raw[lead_in..lines.end].split(|byte| *byte == b'\n') {
        parsed.push(StyledLine::parse(line, &mut pen));
    }
    let joined = parsed.iter().map(|line| line.text.as_str()).collect::<Vec<_>>().join("\n");
    let masked = secrets::masked(&joined);

    let mut is_in_private_file = last_file_header(&raw[..lines.start]).is_some_and(|header| is_private(&header));
    let (mut runs, mut lacks_lines) = (Vec::new(), false);
    let first = memchr::memchr_iter(b'\n', &raw[lead_in..lines.start]).count();
    for (number, (line, masked)) in parsed.iter().zip(masked.split('\n')).enumerate().skip(first) {
        let names_private = is_private(&line.text) || is_private(&line.overwritten);
        if is_file_header(&line.text) {
            is_in_private_file = names_private;
        }
        if names_private || is_in_private_file {
            lacks_lines = true;
            continue;
        }
        if masked == line.text {
            let ends = line.pens.iter().skip(1).map(|(start, _)| *start).chain([masked.len()]);
            runs.extend(line.pens.iter().zip(ends).map(|(&(start, pen), end)| (masked[start..end].to_owned(), pen)));
        } else {
            runs.push((masked.to_owned(), Pen::default()));
        }
        if number + 1 < parsed.len() {
            runs.push(("\n".to_owned(), Pen::default()));
        }
    }
    (runs, lacks_lines)
}

fn is_file_header(line: &str) -> bool {
    FILE_HEADERS.iter().any(|header| line.starts_with(header))
}

fn last_file_header(raw: &[u8]) -> Option<String> {
    let mut offsets: Vec<_> = FILE_HEADERS.iter().flat_map(|header| memmem::find_iter(raw, header)).collect();
    offsets.sort_unstable();
    let mut line_start = raw.len();
    for offset in offsets.into_iter().rev() {
        if offset < line_start {
            line_start = start_of_line(raw, offset);
            let bytes = raw[line_start..].split(|byte| *byte == b'\n').next()?;
            let line = StyledLine::parse(bytes, &mut Pen::default()).text;
            if is_file_header(&line) {
                return Some(line);
            }
        }
    }
    None
}

/// Those bytes of the runs. A character that a piece's start would split goes to the piece before.
fn styled(runs: &[(String, Pen)], bytes: Range<usize>) -> Output {
    let (mut output, mut offset, mut units) = (Output::default(), 0, 0);
    for (run, pen) in runs {
        let [from, to] =
            [bytes.start, bytes.end].map(|at| run.ceil_char_boundary(at.saturating_sub(offset).min(run.len())));
        offset += run.len();
        let shown = text::prose(&run[from..to]);
        let style = Style { from: units, to: units + shown.encode_utf16().count(), names: pen.names() };
        units = style.to;
        output.text += &shown;
        if style.from < style.to && !style.names.is_empty() {
            output.styles.push(style);
        }
    }
    output
}
