//! The MCP server: JSON-RPC on stdin and stdout, a message to a line. `docs/mcp.md` describes its tools.

mod tools;

use std::io::{self, BufRead, Read, Write};
use std::thread;

use anyhow::Result;
use serde_json::{Value, json};

use crate::store::Folders;

/// The newest first. What we use is the same in all of them.
const VERSIONS: [&str; 4] = ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"];
const LONGEST_LINE: u64 = 1 << 20;

const PARSE_ERROR: i32 = -32700;
const INVALID_REQUEST: i32 = -32600;
const METHOD_NOT_FOUND: i32 = -32601;
const INVALID_PARAMS: i32 = -32602;

type RpcResult = Result<Value, (i32, &'static str)>;

/// Until stdin ends.
pub fn serve(folders: &Folders) -> Result<()> {
    let mut input = io::stdin().lock();
    thread::scope(|scope| {
        loop {
            let mut line = Vec::new();
            let length = (&mut input).take(LONGEST_LINE).read_until(b'\n', &mut line)?;
            if length == 0 {
                return Ok(());
            }
            if length as u64 == LONGEST_LINE && !line.ends_with(b"\n") {
                input.skip_until(b'\n')?;
                reply(&Value::Null, Err((INVALID_REQUEST, "The message is longer than 1 MiB.")))?;
                continue;
            }
            match serde_json::from_slice::<Value>(&line) {
                Err(_) if line.trim_ascii().is_empty() => {}
                Err(_) => reply(&Value::Null, Err((PARSE_ERROR, "The line is not JSON.")))?,
                // A photo waits for a person, and must not hold the rest up.
                Ok(message) if message["params"]["name"] == tools::CAPTURE_PHOTO => {
                    scope.spawn(move || handle(&message, folders));
                }
                Ok(message) => handle(&message, folders)?,
            }
        }
    })
}

fn handle(message: &Value, folders: &Folders) -> io::Result<()> {
    let is_response = message.get("result").or(message.get("error")).is_some();
    match (message["method"].as_str(), message.get("id")) {
        (Some(method), Some(id)) => reply(id, answer(method, &message["params"], folders)),
        (None, _) if !is_response => reply(&message["id"], Err((INVALID_REQUEST, "A request needs a method."))),
        _ => Ok(()),
    }
}

fn answer(method: &str, params: &Value, folders: &Folders) -> RpcResult {
    match method {
        "initialize" => Ok(json!({
            "protocolVersion": VERSIONS.iter().find(|&&it| params["protocolVersion"] == it).unwrap_or(&VERSIONS[0]),
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "clv", "title": "Clairvoyant", "version": env!("CARGO_PKG_VERSION")},
            "instructions": "Reaches the user's glasses, phone or watch, which they may have with them away from the desk.",
        })),
        "ping" => Ok(json!({})),
        "tools/list" => Ok(json!({"tools": tools::describe()})),
        "tools/call" => {
            let name = params["name"].as_str().filter(|name| tools::exists(name));
            let name = name.ok_or((INVALID_PARAMS, "There is no such tool."))?;
            Ok(match tools::call(name, &params["arguments"], folders) {
                Ok(content) => json!({"content": content}),
                Err(error) => json!({"content": [tools::text(format!("{error:#}"))], "isError": true}),
            })
        }
        _ => Err((METHOD_NOT_FOUND, "There is no such method.")),
    }
}

fn reply(id: &Value, outcome: RpcResult) -> io::Result<()> {
    let response = match outcome {
        Ok(result) => json!({"jsonrpc": "2.0", "id": id, "result": result}),
        Err((code, message)) => json!({"jsonrpc": "2.0", "id": id, "error": {"code": code, "message": message}}),
    };
    io::stdout().lock().write_all(format!("{response}\n").as_bytes())
}
