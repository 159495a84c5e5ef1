//! `toolUseResult`: what a tool reports beside the words that the model gets. Each tool has its own fields.

use std::path::PathBuf;

use serde::Deserialize;

use crate::agents::claude::files::without_bom;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ToolReport {
    #[serde(rename = "type")]
    kind: Option<String>,
    #[serde(alias = "notebook_path")]
    pub file_path: Option<PathBuf>,
    /// Text only for a Write.
    content: Option<Box<serde_json::value::RawValue>>,
    structured_patch: Vec<Hunk>,
    #[serde(rename = "old_source")]
    old_cell: Option<String>,
    #[serde(rename = "new_source")]
    new_cell: Option<String>,
    stdout: String,
    stderr: String,
    pub persisted_output_path: Option<PathBuf>,
    pub background_task_id: Option<String>,
    pub return_code_interpretation: Option<String>,
    pub agent_id: Option<String>,
    /// Of a subagent in the background.
    pub is_async: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Hunk {
    old_start: u64,
    old_lines: u64,
    new_start: u64,
    new_lines: u64,
    lines: Vec<String>,
}

impl ToolReport {
    /// `None` for a call that failed, whose report is only a sentence.
    pub fn in_line(line: &[u8]) -> Option<Self> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Line {
            tool_use_result: ToolReport,
        }
        serde_json::from_slice::<Line>(without_bom(line)).ok().map(|line| line.tool_use_result)
    }

    /// By a command.
    pub fn printed(&self) -> Option<String> {
        let streams: Vec<_> = [&*self.stdout, &self.stderr].into_iter().filter(|it| !it.is_empty()).collect();
        (!streams.is_empty()).then(|| streams.join("\n"))
    }

    pub fn is_new_file(&self) -> bool {
        self.kind.as_deref() == Some("create")
    }

    /// With `@@` lines. In a notebook they count the lines of the cell.
    pub fn diff(&self) -> Option<String> {
        if !self.structured_patch.is_empty() {
            return Some(self.structured_patch.iter().map(Hunk::text).collect());
        }
        if self.is_new_file() {
            let content: String = serde_json::from_str(self.content.as_ref()?.get()).ok()?;
            return Some(Hunk::replacing("", &content).text());
        }
        Some(Hunk::replacing(self.old_cell.as_deref().unwrap_or_default(), self.new_cell.as_ref()?).text())
    }
}

impl Hunk {
    fn replacing(old: &str, new: &str) -> Self {
        let (old_lines, new_lines) = (old.lines().count() as u64, new.lines().count() as u64);
        let lines = old.lines().map(|line| format!("-{line}")).chain(new.lines().map(|line| format!("+{line}")));
        Self { old_start: old_lines.min(1), old_lines, new_start: new_lines.min(1), new_lines, lines: lines.collect() }
    }

    fn text(&self) -> String {
        let Self { old_start, old_lines, new_start, new_lines, lines } = self;
        format!("@@ -{old_start},{old_lines} +{new_start},{new_lines} @@\n{}\n", lines.join("\n"))
    }
}
