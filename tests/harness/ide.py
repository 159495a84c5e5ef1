"""A scripted IDE extension: it runs Claude Code over stream-json and is asked for permission itself."""

import json
import subprocess
import threading
from collections.abc import Callable
from typing import Any

from .home import Home
from .model import Model, Step
from .waiting import wait_for

Message = dict[str, Any]

COMMAND = "claude --input-format stream-json --output-format stream-json --verbose --permission-prompt-tool stdio"


class Ide:
    def __init__(self, home: Home, model: Model) -> None:
        self.model = model
        self._received: list[Message] = []
        self._process = subprocess.Popen(
            COMMAND.split(),
            env=home.env | {"CLAUDE_CODE_ENTRYPOINT": "claude-vscode"},
            cwd=home.project,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        threading.Thread(target=self._listen, daemon=True).start()

    def ask(self, *steps: Step) -> None:
        self.model.script(*steps)
        self._send(type="user", message={"role": "user", "content": "Go ahead"})

    def dialog(self, call: Message) -> Message:
        """Waits until the IDE is asked about `call`."""
        return self._find("control_request", lambda message: message["request"].get("tool_use_id") == call["id"])

    def answer(self, call: Message, behavior: str) -> None:
        detail = {"updatedInput": call["input"]} if behavior == "allow" else {"message": "Declined in the IDE"}
        response = {"subtype": "success", "request_id": self.dialog(call)["request_id"]}
        self._send(type="control_response", response=response | {"response": {"behavior": behavior, **detail}})

    def wait_until_withdrawn(self, call: Message) -> None:
        request_id = self.dialog(call)["request_id"]
        self._find("control_cancel_request", lambda message: message["request_id"] == request_id)

    def describe(self) -> str:
        return "\n".join(json.dumps(message)[:300] for message in self._received)

    def close(self) -> None:
        self._process.kill()
        self._process.wait()

    def _find(self, kind: str, matches: Callable[[Message], bool]) -> Message:
        return wait_for(lambda: next((m for m in self._received if m["type"] == kind and matches(m)), None), kind)

    def _send(self, **message: Any) -> None:
        print(json.dumps(message), file=self._process.stdin, flush=True)

    def _listen(self) -> None:
        for line in self._process.stdout:
            self._received.append(json.loads(line))
