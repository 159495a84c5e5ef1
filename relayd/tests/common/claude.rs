use std::fs::{self, OpenOptions};
use std::io::Write;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};

use super::{Home, eventually};

/// A payload that the real Claude Code sent, such as `PermissionRequest.edit`.
pub fn payload(name: &str) -> Value {
    serde_json::from_slice(&fs::read(format!("{}/tests/payloads/{name}.json", env!("CARGO_MANIFEST_DIR"))).unwrap())
        .unwrap()
}

/// A hook event about a command, from the main thread or a subagent.
pub fn bash_event(event: &str, agent: Option<&str>, call: &str, command: &str) -> Value {
    let mut payload = json!({"hook_event_name": event, "tool_name": "Bash", "tool_input": {"command": command}});
    if event != "PermissionRequest" {
        payload["tool_use_id"] = call.into();
    }
    if let Some(agent) = agent {
        payload["agent_id"] = agent.into();
    }
    payload
}

/// Stands in for one Claude Code session: a process, its files, and runs of the real hook.
pub struct Claude {
    pub(super) home: Home,
    pub id: String,
    pub project: PathBuf,
    pub process: Child,
    pub variables: Vec<(&'static str, String)>,
}

impl Claude {
    /// `name` is both its session id and its project's folder.
    pub fn new(home: &Home, name: &str) -> Self {
        Self::with_stdin(home, name, Stdio::piped())
    }

    pub fn with_stdin(home: &Home, name: &str, stdin: Stdio) -> Self {
        let project = home.path().join(name);
        fs::create_dir_all(&project).unwrap();
        let process = Command::new("cat").stdin(stdin).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        let variables = vec![
            ("CLAUDE_PID", process.id().to_string()),
            ("CLAUDE_PROJECT_DIR", project.display().to_string()),
            ("CLAUDE_CODE_SESSION_ATTENDED", "1".into()),
            ("CLAUDE_CODE_ENTRYPOINT", "cli".into()),
        ];
        Self { home: home.clone(), id: name.into(), project, process, variables }
    }

    /// Sets a variable for its hooks.
    pub fn set(&mut self, name: &'static str, value: &str) {
        self.variables.push((name, value.into()));
    }

    pub fn transcript(&self) -> PathBuf {
        self.home.path().join(format!(".claude/projects/project/{}.jsonl", self.id))
    }

    pub fn append(&self, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.transcript().parent().unwrap()).unwrap();
        let mut file = OpenOptions::new().create(true).append(true).open(self.transcript()).unwrap();
        file.write_all(bytes.as_ref()).unwrap();
    }

    pub fn append_line(&self, line: Value) {
        self.append(format!("{line}\n"));
    }

    /// `parent` starts `agent` with the call `launch`, and waits for it.
    pub fn put_in_foreground(&self, parent: Option<&str>, agent: &str) {
        let mut launch = bash_event("PreToolUse", parent, "launch", "");
        launch["tool_name"] = "Agent".into();
        self.tell(launch);
        let meta = json!({"requestShape": "foreground", "toolUseId": "launch"});
        let folder = self.transcript().with_extension("").join("subagents");
        fs::create_dir_all(&folder).unwrap();
        fs::write(folder.join(format!("agent-{agent}.meta.json")), meta.to_string()).unwrap();
    }

    pub fn set_status(&self, status: &str) {
        self.write_record(
            json!({"status": status, "waitingFor": (status == "waiting").then_some("permission prompt")}),
        );
    }

    /// Runs an informing hook to its end.
    #[track_caller]
    pub fn tell(&self, payload: Value) {
        assert_eq!(self.run_hook(&[], &self.own(payload)).decision(), None);
    }

    #[track_caller]
    /// What an informing hook prints, or null.
    pub fn reply_to(&self, payload: Value) -> Value {
        let hook = self.command("clv-hook").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        hook.stdin.as_ref().unwrap().write_all(&self.own(payload)).unwrap();
        serde_json::from_slice(&hook.wait_with_output().unwrap().stdout).unwrap_or_default()
    }

    pub fn event(&self, name: &str) {
        self.tell(json!({"hook_event_name": name}));
    }

    /// Starts a waiting hook.
    pub fn ask(&self, payload: Value) -> Hook {
        self.run_hook(&["--wait"], &self.own(payload))
    }

    pub fn ask_for(&self, tool: &str, input: Value) -> Hook {
        self.ask(json!({"hook_event_name": "PermissionRequest", "tool_name": tool, "tool_input": input}))
    }

    pub fn ask_to_run(&self, command: &str) -> Hook {
        self.ask_for("Bash", json!({"command": command}))
    }

    /// Announces a call and then asks for it, as Claude Code does.
    pub fn call(&self, agent: Option<&str>, call: &str, command: &str) -> Hook {
        self.tell(bash_event("PreToolUse", agent, call, command));
        self.ask(bash_event("PermissionRequest", agent, call, command))
    }

    pub fn run_hook(&self, args: &[&str], stdin: &[u8]) -> Hook {
        Hook::start(self.command("clv-hook").args(args), stdin)
    }

    /// `program`, as this session would start a hook.
    pub fn command(&self, program: &str) -> Command {
        let mut command = self.home.command(program);
        command.envs(self.variables.clone()).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    /// What a hook that knows no process would send after `opening`.
    pub fn frame(&self, opening: &[u8], payload: Value) -> Vec<u8> {
        let mut frame = opening.to_vec();
        for chunk in [b"CLAUDE_CODE_ENTRYPOINT=cli\0".to_vec(), self.own(payload), Vec::new()] {
            clv_hook::wire::push_chunk(&mut frame, |frame| frame.extend(chunk));
        }
        frame
    }

    /// Moves a payload into this session and this HOME.
    pub fn own(&self, mut payload: Value) -> Vec<u8> {
        payload["session_id"] = json!(self.id);
        payload["cwd"] = json!(self.project);
        payload["transcript_path"] = json!(self.transcript());
        format!("{payload}\n").replace("/home/dev/project", self.project.to_str().unwrap()).into_bytes()
    }
}

impl Drop for Claude {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

/// One run of the hook. Killed when dropped.
pub struct Hook(Option<Child>);

impl Hook {
    pub fn start(command: &mut Command, stdin: &[u8]) -> Self {
        let mut process = command.spawn().expect("`cargo build --workspace` builds the hook");
        process.stdin.take().unwrap().write_all(stdin).unwrap();
        Self(Some(process))
    }

    /// Blocks without a limit, and so without the lag of polling.
    pub fn wait(&mut self) {
        assert!(self.0.as_mut().unwrap().wait().unwrap().success());
    }

    /// Waits for its end, which must be quiet and successful. `None` is a pass.
    #[track_caller]
    pub fn decision(mut self) -> Option<Value> {
        eventually("the hook to end", || (!self.is_waiting()).then_some(()));
        let output = self.0.take().unwrap().wait_with_output().unwrap();
        assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
        (!output.stdout.is_empty()).then(|| {
            let reply: Value = serde_json::from_slice(&output.stdout).unwrap();
            let output = &reply["hookSpecificOutput"];
            match output["hookEventName"].as_str() {
                Some("PermissionRequest") => output["decision"].clone(),
                Some("Elicitation") => json!({"action": output["action"], "content": output["content"]}),
                _ => panic!("a reply to another event: {reply}"),
            }
        })
    }

    /// `allow`, `deny` or `pass`.
    #[track_caller]
    pub fn behavior(self) -> String {
        self.decision().map_or("pass".into(), |decision| decision["behavior"].as_str().unwrap().into())
    }

    pub fn is_waiting(&mut self) -> bool {
        self.0.as_mut().unwrap().try_wait().unwrap().is_none()
    }
}

impl Drop for Hook {
    fn drop(&mut self) {
        if let Some(mut process) = self.0.take() {
            let _ = process.kill();
            let _ = process.wait();
        }
    }
}
