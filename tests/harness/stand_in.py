"""A stand-in for a Claude Code session: a process, a transcript, and runs of the real hook. It starts at once."""

import json
import select
import subprocess
from pathlib import Path
from typing import Any

from .clv import Clv
from .waiting import PATIENCE

Payload = dict[str, Any]

RECORDED = Path(__file__).parents[2] / "relayd/tests/payloads"


def recorded(name: str) -> Payload:
    """What the real Claude Code once sent, such as `PermissionRequest.edit`."""
    return json.loads((RECORDED / f"{name}.json").read_text())


class Hook:
    """One run of the hook."""

    def __init__(self, process: subprocess.Popen[str]) -> None:
        self._process = process

    def is_waiting(self) -> bool:
        return self._process.poll() is None

    def wait_for_reply(self) -> None:
        """Without the polling of a wait that has a time limit."""
        assert select.select([self._process.stdout], [], [], PATIENCE)[0]

    def decision(self) -> Payload | None:
        """Waits for its end. `None` is a pass."""
        assert self._process.wait(PATIENCE) == 0
        reply = self._process.stdout.read()
        if not reply:
            return None
        output = json.loads(reply)["hookSpecificOutput"]
        # The answer to a form has no such wrapper.
        return output if output.pop("hookEventName") == "Elicitation" else output["decision"]

    def behavior(self) -> str:
        """`allow`, `deny` or `pass`."""
        return (self.decision() or {"behavior": "pass"})["behavior"]

    def close(self) -> None:
        """Ends it, as Claude Code does when the user declines at the desk."""
        self._process.kill()
        self._process.wait()
        self._process.stdout.close()


class StandIn:
    """`name` is its session id, and its project's folder unless `project` names another."""

    def __init__(self, clv: Clv, name: str, project: str | None = None) -> None:
        self.id = name
        self.project = clv.home.path / (project or name)
        self.transcript = clv.home.config / f"projects/stand-in/{name}.jsonl"
        for folder in (self.project, self.transcript.parent):
            folder.mkdir(parents=True, exist_ok=True)
        self._executable = clv.executable.with_name("clv-hook")
        self._process = subprocess.Popen(["cat"], env=clv.home.env, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL)
        self._record = clv.home.config / f"sessions/{self._process.pid}.json"
        self._hooks: list[Hook] = []
        self._sent: list[str] = []
        self.env = clv.home.env | {
            "CLAUDE_PID": str(self._process.pid),
            "CLAUDE_PROJECT_DIR": str(self.project),
            "CLAUDE_CODE_SESSION_ATTENDED": "1",
            "CLAUDE_CODE_ENTRYPOINT": "cli",
        }
        self.event("SessionStart", source="startup")

    def tell(self, payload: Payload) -> None:
        """Runs an informing hook to its end."""
        assert self._run_hook(payload).decision() is None

    def event(self, name: str, /, **fields: Any) -> None:
        self.tell({"hook_event_name": name, **fields})

    def say(self, text: str) -> None:
        """One whole message of the assistant."""
        shown = {"message_id": f"m{len(self._sent)}", "index": 0, "final": True, "delta": text}
        self.tell(recorded("MessageDisplay.final") | shown)

    def ask(self, payload: Payload) -> Hook:
        """Starts a waiting hook."""
        return self._run_hook(payload, "--wait")

    def ask_for(self, tool: str, /, **tool_input: Any) -> Hook:
        return self.ask({"hook_event_name": "PermissionRequest", "tool_name": tool, "tool_input": tool_input})

    def ask_to_run(self, command: str, **details: Any) -> Hook:
        return self.ask_for("Bash", command=command, **details)

    def ask_to_fill_in(self, message: str, fields: Payload, *required: str) -> Hook:
        schema = {"type": "object", "properties": fields, "required": required}
        return self.ask(recorded("Elicitation") | {"message": message, "requested_schema": schema})

    def append(self, *lines: Payload) -> None:
        """Adds to the transcript."""
        with self.transcript.open("a") as file:
            file.writelines(f"{json.dumps(line)}\n" for line in lines)

    def set_status(self, status: str, waiting_for: str | None = None) -> None:
        """Writes its record, which says what its terminal shows."""
        record = {"sessionId": self.id, "cwd": str(self.project), "status": status, "waitingFor": waiting_for}
        self._record.parent.mkdir(exist_ok=True)
        self._record.write_text(json.dumps(record))

    def describe(self) -> str:
        return "\n".join(text[:300] for text in self._sent)

    def close(self) -> None:
        for hook in self._hooks:
            hook.close()
        self._process.communicate()

    def _run_hook(self, payload: Payload, *arguments: str) -> Hook:
        own = {"session_id": self.id, "cwd": str(self.project), "transcript_path": str(self.transcript)}
        text = json.dumps(payload | own).replace("/home/dev/project", json.dumps(str(self.project))[1:-1])
        process = subprocess.Popen(
            [self._executable, *arguments], env=self.env, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )
        with process.stdin:
            process.stdin.write(text)
        self._sent.append(text)
        self._hooks.append(hook := Hook(process))
        return hook
