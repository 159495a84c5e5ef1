//! One line of a transcript. Tool output has no field here, so it is skipped while parsing.

use serde::Deserialize;
use serde_json::value::RawValue;

use crate::relay::CallId;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Line<'a> {
    #[serde(rename = "type")]
    kind: &'a str,
    tool_use_id: Option<&'a str>,
    call: Option<Call<'a>>,
    #[serde(borrow)]
    message: Option<Message<'a>>,
}

#[derive(Deserialize)]
struct Call<'a> {
    id: &'a str,
}

#[derive(Deserialize)]
struct Message<'a> {
    /// A string, or a list of blocks.
    #[serde(borrow)]
    content: &'a RawValue,
}

#[derive(Deserialize)]
struct Block<'a> {
    tool_use_id: Option<&'a str>,
}

impl<'a> Line<'a> {
    pub fn parse(bytes: &'a [u8]) -> Option<Self> {
        serde_json::from_slice(bytes).ok()
    }

    /// The calls that this line shows to be past their prompt.
    pub fn settled_calls(&self) -> Vec<CallId> {
        let ids: Vec<_> = match self.kind {
            "call-started" => self.tool_use_id.into_iter().collect(),
            "declined-call" => self.call.iter().map(|call| call.id).collect(),
            "user" => self.blocks().iter().filter_map(|block| block.tool_use_id).collect(),
            _ => Vec::new(),
        };
        ids.into_iter().map(CallId::from).collect()
    }

    fn blocks(&self) -> Vec<Block<'a>> {
        self.message.as_ref().and_then(|message| serde_json::from_str(message.content.get()).ok()).unwrap_or_default()
    }
}
