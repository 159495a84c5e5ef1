use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};

use serde_json::{Value, json};

use super::{Home, PATIENCE};

/// `clv mcp`, as Claude Code would run it. Killed when dropped.
pub struct Mcp {
    process: Child,
    lines: Receiver<String>,
}

impl Home {
    pub fn mcp(&self) -> Mcp {
        Mcp::start(&mut self.clv(&["mcp"]))
    }
}

impl Mcp {
    pub fn start(command: &mut Command) -> Self {
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (output, (sender, lines)) = (BufReader::new(process.stdout.take().unwrap()), mpsc::channel());
        std::thread::spawn(move || output.lines().map_while(Result::ok).try_for_each(|line| sender.send(line)));
        Self { process, lines }
    }

    pub fn write(&mut self, line: impl std::fmt::Display) {
        writeln!(self.process.stdin.as_mut().unwrap(), "{line}").unwrap();
    }

    #[track_caller]
    pub fn read(&mut self) -> Value {
        self.lines.recv_timeout(PATIENCE).unwrap().parse().unwrap()
    }

    #[track_caller]
    pub fn request(&mut self, method: &str, params: Value) -> Value {
        self.write(json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}));
        self.read()
    }

    pub fn begin(&mut self, tool: &str, arguments: Value) {
        self.write(json!({"jsonrpc": "2.0", "id": tool, "method": "tools/call", "params": {"name": tool, "arguments": arguments}}));
    }

    /// The text of the next result.
    #[track_caller]
    pub fn outcome(&mut self) -> Result<String, String> {
        let result = self.read()["result"].take();
        let text = result["content"][0]["text"].as_str().unwrap().to_owned();
        if result["isError"] == true { Err(text) } else { Ok(text) }
    }

    #[track_caller]
    pub fn call(&mut self, tool: &str, arguments: Value) -> Result<String, String> {
        self.begin(tool, arguments);
        self.outcome()
    }
}

impl Drop for Mcp {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
