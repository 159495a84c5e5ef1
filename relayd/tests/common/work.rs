//! Asking for a session's work.

use std::fs;

use serde_json::{Value, json};

use super::{Claude, Device, Home, Live, line};

impl Device {
    /// Sends a request, about the session `app` unless it names another, and waits for its reply.
    #[track_caller]
    pub fn request(&mut self, mut request: Value) -> Value {
        let id = format!("request {}", self.received.len());
        request["id"] = json!(id);
        if request["session"].is_null() {
            request["session"] = json!("app");
        }
        self.send(request);
        self.until(|message| message["type"] == "reply" && message["id"] == id)
    }

    #[track_caller]
    pub fn get_call(&mut self, call: &str) -> Value {
        self.request(json!({"type": "get_call", "call": call}))
    }

    #[track_caller]
    pub fn get_history(&mut self, before: &Value) -> Value {
        self.request(json!({"type": "get_history", "before": before}))
    }
}

impl Live {
    /// With that `config.toml`.
    pub fn configured(config: &str) -> Self {
        let home = Home::new();
        home.configure(config);
        let mut live = Self::in_home(home);
        live.claude.append("");
        live.start_session();
        live
    }
}

impl Claude {
    /// Writes a command and its output to the transcript.
    pub fn record_command(&self, id: &str, command: &str, output: &str) {
        self.record_call(id, "Bash", json!({"command": command}), json!(output), json!({"stdout": output}));
    }

    /// `content` is what the model got, and `report` the tool's own fields.
    pub fn record_call(&self, id: &str, tool: &str, input: Value, content: Value, report: Value) {
        let (mut call, mut result) = (line::call(id, tool, input), line::result(id, "", false));
        call["cwd"] = json!(self.project);
        result["message"]["content"][0]["content"] = content;
        result["toolUseResult"] = report;
        self.append(format!("{call}\n{result}\n"));
    }

    /// Replaces the transcript of the subagent that `call` started.
    pub fn record_subagent(&self, agent: &str, call: &str, lines: &[Value]) {
        let folder = self.transcript().with_extension("").join("subagents");
        let mut text = String::new();
        for mut line in lines.iter().cloned() {
            line["isSidechain"] = json!(true);
            text += &format!("{line}\n");
        }
        fs::create_dir_all(&folder).unwrap();
        fs::write(folder.join(format!("agent-{agent}.meta.json")), json!({"toolUseId": call}).to_string()).unwrap();
        fs::write(folder.join(format!("agent-{agent}.jsonl")), text).unwrap();
    }
}
