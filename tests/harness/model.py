"""A scripted stand-in for the Anthropic Messages API, on loopback."""

import itertools
import json
import re
import threading
from collections import defaultdict, deque
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from .waiting import wait_for


@dataclass(frozen=True)
class ApiError:
    status: int
    kind: str
    message: str


Block = dict[str, Any]
Reply = list[Block] | ApiError
# An event keeps the model thinking until it is set.
Step = Reply | threading.Event

MAIN = "main"
TITLE = "A scripted session"
REFUSAL = "<severity>95</severity><category>Git Destructive</category>"

_numbers = itertools.count(1)


def text(*parts: str | threading.Event) -> Block:
    """Streamed part by part. An event stalls the stream until it is set."""
    return {"type": "text", "parts": parts}


def thinking(body: str) -> Block:
    return {"type": "thinking", "thinking": body}


def tool(name: str, /, **tool_input: Any) -> Block:
    return {"type": "tool_use", "id": f"toolu_{next(_numbers):04}", "name": name, "input": tool_input}


def bash(command: str) -> Block:
    return tool("Bash", command=command)


class Model:
    """Each request takes the next reply of its agent's script. Past the script's end the reply is "Done."."""

    def __init__(self) -> None:
        self._scripts: dict[str, deque[Step]] = defaultdict(deque)
        self._results: dict[str, Block] = {}
        self._heard: list[str] = []
        # Auto mode's check refuses a call while this is set.
        self.refuses = False
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.model = self
        self.port = self._server.server_port
        self.url = f"http://127.0.0.1:{self.port}"
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()

    def script(self, *steps: Step) -> None:
        self._scripts[MAIN].extend(steps)

    def subagent(self, *steps: Step) -> Block:
        """The call that starts a subagent with this script. Its requests are known by its prompt."""
        prompt = f"subagent-{next(_numbers):04}"
        self._scripts[prompt].extend(steps)
        return tool("Agent", description="Help out", prompt=prompt, subagent_type="general-purpose")

    def has_result(self, call: Block) -> bool:
        return call["id"] in self._results

    def result(self, call: Block) -> Block:
        """Waits until Claude Code tells the model how the call went."""
        return wait_for(lambda: self._results.get(call["id"]), f"the result of {call}")

    def succeeded(self, call: Block) -> bool:
        return not self.result(call).get("is_error")

    def wait_to_hear(self, words: str) -> None:
        wait_for(lambda: any(words in messages for messages in self._heard), f"the model to hear {words!r}")

    def times_heard(self, words: str) -> int:
        """How often they occur in the latest request."""
        return self._heard[-1].count(words) if self._heard else 0

    def plan_file(self) -> str:
        """Where plan mode has told the model to write its plan."""
        return wait_for(lambda: re.findall(r"/[\w./-]+/plans/[\w-]+\.md", "".join(self._heard)), "a plan file")[-1]

    def close(self) -> None:
        self._server.shutdown()
        self._server.server_close()

    def reply_to(self, request: dict[str, Any]) -> Reply:
        if not request.get("tools") and "<severity>" in json.dumps(request):
            return [text(REFUSAL if self.refuses else "<severity>0</severity>")]
        if not request.get("tools"):
            return [text(json.dumps({"title": TITLE}))]
        self._heard.append(json.dumps(request["messages"]))
        for message in request["messages"]:
            blocks = message["content"] if isinstance(message["content"], list) else []
            self._results |= {block["tool_use_id"]: block for block in blocks if block["type"] == "tool_result"}
        opening = json.dumps(request["messages"][0])
        script = self._scripts[next((name for name in list(self._scripts) if name != MAIN and name in opening), MAIN)]
        while script:
            step = script.popleft()
            if not isinstance(step, threading.Event):
                return step
            step.wait()
        return [text("Done.")]


def _in_pieces(block: Block) -> tuple[Block, list[Block | threading.Event]]:
    """How a block starts in the stream, and what follows."""
    match block:
        case {"type": "text", "parts": parts}:
            deltas = [{"type": "text_delta", "text": part} if isinstance(part, str) else part for part in parts]
            return {"type": "text", "text": ""}, deltas
        case {"type": "thinking", "thinking": body}:
            signature = {"type": "signature_delta", "signature": "c2lnbmVk"}
            return thinking("") | {"signature": ""}, [{"type": "thinking_delta", "thinking": body}, signature]
        case _:
            return block | {"input": {}}, [{"type": "input_json_delta", "partial_json": json.dumps(block["input"])}]


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_: Any) -> None:
        pass

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path.split("?")[0] != "/v1/messages":
            self.send_error(404)
            return
        reply = self.server.model.reply_to(request)
        with suppress(ConnectionError):  # Claude Code hangs up when it is interrupted
            if isinstance(reply, ApiError):
                self._refuse(reply)
            elif request.get("stream"):
                self._stream(request["model"], reply)
            else:
                self._send_whole(request["model"], reply)

    def _refuse(self, error: ApiError) -> None:
        self._send_json(error.status, {"type": "error", "error": {"type": error.kind, "message": error.message}})

    def _send_whole(self, model: str, blocks: list[Block]) -> None:
        content = [{"type": "text", "text": "".join(block["parts"])} for block in blocks]
        message = {"id": f"msg_{next(_numbers):04}", "type": "message", "role": "assistant", "model": model}
        usage = {"input_tokens": 100, "output_tokens": 1}
        self._send_json(200, message | {"content": content, "stop_reason": "end_turn", "usage": usage})

    def _send_json(self, status: int, body: dict[str, Any]) -> None:
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def _stream(self, model: str, blocks: list[Block]) -> None:
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        message = {"id": f"msg_{next(_numbers):04}", "type": "message", "role": "assistant", "model": model}
        usage = {"input_tokens": 100, "output_tokens": 1}
        self._event("message_start", message=message | {"content": [], "stop_reason": None, "usage": usage})
        for index, block in enumerate(blocks):
            start, deltas = _in_pieces(block)
            self._event("content_block_start", index=index, content_block=start)
            for delta in deltas:
                if isinstance(delta, threading.Event):
                    delta.wait()
                else:
                    self._event("content_block_delta", index=index, delta=delta)
            self._event("content_block_stop", index=index)
        reason = "tool_use" if any(block["type"] == "tool_use" for block in blocks) else "end_turn"
        self._event("message_delta", delta={"stop_reason": reason}, usage={"output_tokens": 20})
        self._event("message_stop")

    def _event(self, name: str, **fields: Any) -> None:
        self.wfile.write(f"event: {name}\ndata: {json.dumps({'type': name, **fields})}\n\n".encode())
