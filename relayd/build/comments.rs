//! Leaves the comments out of the scripts and styles that are served. With their types, they are a third of what a phone loads.

/// Empties the lines that hold only a comment, so that line numbers stay.
pub fn without_comment_lines(script: &str) -> String {
    let (mut kept, mut is_in_comment) = (String::new(), false);
    for line in script.lines() {
        let mut code = line.trim_start();
        if is_in_comment || code.starts_with("/*") {
            let after = code.split_once("*/").map(|(_, after)| after);
            is_in_comment = after.is_none();
            code = after.unwrap_or_default();
        }
        if !code.starts_with("//") {
            kept += code;
        }
        kept.push('\n');
    }
    kept
}
