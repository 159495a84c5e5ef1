//! One line of a transcript. Thinking has no field here and tool output stays raw, so parsing skips them.

use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use crate::agents::claude::hook_input::ToolInput;
use crate::agents::claude::piece::Piece;
use crate::agents::claude::typed::typed;
use crate::agents::claude::{auto_mode, files, tools};
use clv_core::relay::{CallId, CallOutcome, Note};

/// Fields whose shape differs from one kind of line to another stay raw until they are needed.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct TranscriptLine<'a> {
    #[serde(rename = "type")]
    kind: &'a str,
    subtype: Option<&'a str>,
    pub uuid: Option<&'a str>,
    /// `null` in the first line of a conversation, which is a parent like any other.
    #[serde(default, borrow, deserialize_with = "even_null")]
    parent_uuid: Option<&'a RawValue>,
    pub timestamp: Option<&'a str>,
    pub cwd: Option<PathBuf>,
    pub ai_title: Option<String>,
    pub custom_title: Option<String>,
    tool_use_id: Option<&'a str>,
    tool_denial_kind: Option<&'a str>,
    tool_call_ended: Option<&'a str>,
    operation: Option<&'a str>,
    origin: Option<MessageOrigin<'a>>,
    #[serde(default)]
    is_api_error_message: bool,
    #[serde(default)]
    is_sidechain: bool,
    #[serde(borrow)]
    message: Option<Message<'a>>,
    call: Option<&'a RawValue>,
    error: Option<&'a RawValue>,
    content: Option<&'a RawValue>,
    attachment: Option<&'a RawValue>,
    permission_mode: Option<&'a RawValue>,
    query_source: Option<&'a RawValue>,
}

#[derive(Deserialize)]
struct MessageOrigin<'a> {
    kind: &'a str,
}

#[derive(Deserialize)]
struct Call<'a> {
    id: &'a str,
}

#[derive(Deserialize)]
struct Message<'a> {
    id: Option<&'a str>,
    model: Option<&'a str>,
    /// A string, or a list of blocks.
    #[serde(borrow)]
    content: &'a RawValue,
    usage: Option<&'a RawValue>,
}

/// In tokens.
#[derive(Deserialize)]
struct Usage {
    input_tokens: u64,
    cache_creation_input_tokens: Option<u64>,
    cache_read_input_tokens: Option<u64>,
}

#[derive(Deserialize)]
struct Attachment<'a> {
    #[serde(rename = "type")]
    kind: &'a str,
    prompt: &'a RawValue,
    origin: Option<MessageOrigin<'a>>,
}

#[derive(Default, Deserialize)]
struct Block<'a> {
    #[serde(rename = "type")]
    kind: &'a str,
    text: Option<String>,
    id: Option<&'a str>,
    name: Option<String>,
    #[serde(default, deserialize_with = "crate::json::object")]
    input: Option<ToolInput>,
    tool_use_id: Option<&'a str>,
    is_error: Option<bool>,
    /// A tool's output, which we read only for Claude Code's own refusal, and when a device asks for it.
    #[serde(borrow)]
    content: Option<&'a RawValue>,
}

impl<'a> TranscriptLine<'a> {
    pub fn parse(bytes: &'a [u8]) -> Option<Self> {
        serde_json::from_slice(files::without_bom(bytes)).ok()
    }

    pub fn time(&self) -> Option<Timestamp> {
        self.timestamp?.parse().ok()
    }

    /// The calls that this line shows to be past their prompt.
    pub fn settled_calls(&self) -> Vec<CallId> {
        let ids: Vec<_> = match self.kind {
            "call-started" => self.tool_use_id.into_iter().collect(),
            "declined-call" => parse::<Call>(self.call).map(|call| call.id).into_iter().collect(),
            "user" => self.blocks().iter().filter_map(|block| block.tool_use_id).collect(),
            _ => Vec::new(),
        };
        ids.into_iter().map(CallId::from).collect()
    }

    /// The text of a message that the session's queue has done `operation` with.
    pub fn queue_operation(&self, operation: &str) -> Option<String> {
        parse(self.content.filter(|_| self.kind == "queue-operation" && self.operation == Some(operation)))
    }

    /// The text of a message from the user or the inbox that has joined the conversation.
    pub fn taken_message(&self) -> Option<String> {
        match (self.kind, &self.origin) {
            _ if self.is_sidechain => None,
            ("user", Some(origin)) => self.user_message(origin),
            ("attachment", _) => self.mid_turn_message(),
            _ => None,
        }
    }

    pub fn is_typed_message(&self) -> bool {
        self.origin.as_ref().is_some_and(|origin| origin.kind == "human") && self.taken_message().is_some()
    }

    /// The terminal's notice that it holds a message from its inbox.
    pub fn held_notice(&self) -> Option<String> {
        parse::<String>(self.content.filter(|_| self.kind == "system")).filter(|it| it.starts_with("Held peer message"))
    }

    /// The id and input of a call to `tool`.
    pub fn call_to(&self, tool: &str) -> Option<(&'a str, ToolInput)> {
        let is_named = |message: &Message| self.kind == "assistant" && message.content.get().contains(tool);
        self.message.as_ref().filter(|message| is_named(message))?;
        self.blocks()
            .into_iter()
            .find(|block| block.name.as_deref() == Some(tool))
            .and_then(|block| block.id.zip(block.input))
    }

    /// Its tool and input.
    pub fn call_with_id(&self, id: &str) -> Option<(String, ToolInput)> {
        let block = self.blocks_of("assistant").into_iter().find(|it| it.kind == "tool_use" && it.id == Some(id))?;
        Some((block.name?, block.input.unwrap_or_default()))
    }

    pub fn end_of_call(&self, id: &str) -> Option<Piece> {
        self.harness_piece(self.result_block(id)?)
    }

    /// A string, or a list of blocks.
    pub fn result_content(&self, id: &str) -> Option<&'a RawValue> {
        self.result_block(id)?.content
    }

    pub fn permission_mode(&self) -> Option<String> {
        parse(self.permission_mode)
    }

    /// Of an answer on the main thread: who gave it, and how many tokens it was given.
    pub fn model_and_context(&self) -> Option<(&'a str, Option<u64>)> {
        let message = self.message.as_ref().filter(|_| self.kind == "assistant" && !self.is_sidechain)?;
        let tokens = parse::<Usage>(message.usage).map(|usage| {
            let cached = [usage.cache_creation_input_tokens, usage.cache_read_input_tokens];
            cached.into_iter().flatten().fold(usage.input_tokens, u64::saturating_add)
        });
        Some((message.model.filter(|model| *model != "<synthetic>")?, tokens))
    }

    pub fn is_compaction(&self) -> bool {
        (self.kind, self.subtype) == ("system", Some("compact_boundary"))
    }

    /// For the main thread's next answer, and not for a title or a summary. Each attempt has a line.
    pub fn is_request_to_model(&self) -> bool {
        let is_main = |source: &str| source.starts_with("repl_main_thread") || source == "sdk";
        self.kind == "api-request" && parse(self.query_source).is_some_and(is_main)
    }

    pub fn is_from_user_or_model(&self) -> bool {
        matches!(self.kind, "user" | "assistant") && !self.is_sidechain
    }

    /// Of the main thread.
    pub fn pieces(&self, project: Option<&Path>) -> Vec<Piece> {
        if self.is_sidechain { Vec::new() } else { self.pieces_in_any_thread(project) }
    }

    pub fn pieces_in_any_thread(&self, project: Option<&Path>) -> Vec<Piece> {
        match (self.kind, self.subtype) {
            ("assistant", _) => {
                self.blocks().into_iter().filter_map(|block| self.assistant_piece(block, project)).collect()
            }
            ("user", _) if self.origin.is_none() => {
                self.blocks().into_iter().filter_map(|block| self.harness_piece(block)).collect()
            }
            ("user" | "attachment", _) => Vec::from_iter(self.taken_message().map(|text| self.user_piece(text))),
            ("queue-operation", _) => {
                Vec::from_iter(self.queue_operation("popAll").map(|text| Piece::TakenBack(typed(&text))))
            }
            ("system", Some("turn_duration")) => vec![Piece::TurnEnd { interrupted: false, last_text: None }],
            _ if self.is_compaction() => vec![Piece::Note(Note::Compacted)],
            _ => Vec::new(),
        }
    }

    fn assistant_piece(&self, block: Block, project: Option<&Path>) -> Option<Piece> {
        match block.kind {
            "text" if self.is_api_error_message => {
                Some(Piece::Failure { kind: parse(self.error).unwrap_or_else(|| "unknown".into()), text: block.text? })
            }
            // Claude Code's own filler, such as "No response requested."
            "text" if self.message.as_ref()?.model == Some("<synthetic>") => None,
            "text" => {
                let message = self.message.as_ref()?.id.map(str::to_owned);
                Some(Piece::Block { message, text: block.text.filter(|text| !text.is_empty())? })
            }
            "tool_use" => Some(tools::piece(block.id?, &block.name?, &block.input.unwrap_or_default(), project, None)),
            _ => None,
        }
    }

    /// Claude Code itself speaks in user lines that have no origin.
    fn harness_piece(&self, block: Block) -> Option<Piece> {
        let text = block.text.as_deref().unwrap_or_default();
        if text.starts_with("[Request interrupted by user") {
            return Some(Piece::TurnEnd { interrupted: true, last_text: None });
        }
        if let Some((command, _)) = text.strip_prefix("<bash-input>").and_then(|it| it.rsplit_once("</bash-input>")) {
            return Some(self.user_piece(format!("!{}", command.trim())));
        }
        let outcome = match (block.is_error, self.tool_denial_kind) {
            // Its kind of denial is "user-rejected", as for a no.
            (Some(true), _) if self.tool_call_ended == Some("stopped_during_run") => CallOutcome::Interrupted,
            (Some(true), Some("interrupted" | "cancelled")) => CallOutcome::Interrupted,
            (Some(true), Some(_)) => CallOutcome::Denied,
            (Some(true), None) => CallOutcome::Failed,
            _ => CallOutcome::Done,
        };
        let refusal = block.content.filter(|_| self.tool_denial_kind == Some("automode-blocked"));
        let reason = refusal.and_then(|refusal| refusal_reason(&words(refusal)));
        Some(Piece::CallEnd { id: block.tool_use_id?.into(), outcome, reason, is_guess: false })
    }

    fn user_piece(&self, text: String) -> Piece {
        Piece::User { text, parent: self.parent_uuid.map(|parent| parent.get().to_owned()) }
    }

    fn user_message(&self, origin: &MessageOrigin) -> Option<String> {
        let text = words(self.message.as_ref()?.content);
        match origin.kind {
            // A slash command is stored expanded; its hook has what was typed.
            "human" if !text.starts_with("<command-") => typed_part(&text),
            "peer" => typed_part(unwrap_peer_message(&text)),
            _ => None,
        }
    }

    fn mid_turn_message(&self) -> Option<String> {
        let attachment = parse::<Attachment>(self.attachment).filter(|it| it.kind == "queued_command")?;
        matches!(attachment.origin?.kind, "human" | "peer").then(|| typed_part(&words(attachment.prompt)))?
    }

    fn result_block(&self, id: &str) -> Option<Block<'a>> {
        self.blocks_of("user").into_iter().find(|block| block.tool_use_id == Some(id))
    }

    /// Other kinds of line repeat messages.
    fn blocks_of(&self, kind: &str) -> Vec<Block<'a>> {
        if self.kind == kind { self.blocks() } else { Vec::new() }
    }

    fn blocks(&self) -> Vec<Block<'a>> {
        self.message.as_ref().map(|message| blocks(message.content)).unwrap_or_default()
    }
}

fn typed_part(message: &str) -> Option<String> {
    Some(typed(message)).filter(|text| !text.is_empty())
}

/// From what Claude Code tells the model: "… Reason: [Git Destructive]. …"
fn refusal_reason(refusal: &str) -> Option<String> {
    let (_, reason) = refusal.split_once("Reason: ")?;
    Some(auto_mode::explain(reason.split_once(". ").map_or(reason, |(sentence, _)| sentence).trim_end_matches('.')))
}

fn even_null<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<&'de RawValue>, D::Error> {
    <&RawValue>::deserialize(deserializer).map(Some)
}

fn parse<'a, T: Deserialize<'a>>(raw: Option<&'a RawValue>) -> Option<T> {
    serde_json::from_str(raw?.get()).ok()
}

fn blocks(content: &RawValue) -> Vec<Block<'_>> {
    let as_text = || Some(vec![Block { kind: "text", text: Some(parse(Some(content))?), ..Block::default() }]);
    parse(Some(content)).or_else(as_text).unwrap_or_default()
}

fn words(content: &RawValue) -> String {
    // An editor puts its context in blocks of their own, before or after what was typed.
    blocks(content)
        .into_iter()
        .filter_map(|block| block.text.filter(|text| !typed(text).is_empty()))
        .collect::<Vec<_>>()
        .join("\n")
}

/// Claude Code puts a line before a message from its inbox, and a warning after it.
fn unwrap_peer_message(text: &str) -> &str {
    let Some((_, rest)) = text.split_once('\n').filter(|(first, _)| first.starts_with("Another Claude session")) else {
        return text;
    };
    rest.rsplit_once("\n\nThis came from").or_else(|| rest.rsplit_once("\n\n")).map_or(rest, |(message, _)| message)
}
