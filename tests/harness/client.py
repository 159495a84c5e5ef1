"""A protocol 2 client, written from docs/protocol.md."""

import json
import threading
from contextlib import suppress
from typing import Any
from urllib.parse import urldefrag, urlsplit

from websockets.exceptions import ConnectionClosed

from .dial import dial
from .waiting import wait_for

Message = dict[str, Any]


class Client:
    def __init__(self, pairing: dict[str, str]) -> None:
        self._url, self._token = urldefrag(pairing["url"]).url, pairing["token"]
        self.port = urlsplit(self._url).port
        self.received: list[Message] = []
        self.sessions: list[Message] = []
        self.prompts: list[Message] = []
        self._events: list[Message] = []
        self._lines_checked = 0
        self._follow_ups = 0
        self.connect()

    def connect(self) -> bool:
        """Says whether it goes on where it was."""
        earlier = self.messages("ready")
        resume = {"resume": {"run": earlier[-1]["run"], "seq": self._events[-1]["seq"]}} if self._events else {}
        self._socket = dial(self._url)
        threading.Thread(target=self._listen, daemon=True).start()
        self._send(type="hello", protocol=2, token=self._token, **resume)
        return wait_for(lambda: self.messages("ready")[len(earlier) :], "the daemon to be ready")[0]["resumed"]

    def messages(self, kind: str, /, **fields: Any) -> list[Message]:
        return [message for message in self.received if message.items() >= {"type": kind, **fields}.items()]

    def wait_for_message(self, kind: str, /, **fields: Any) -> Message:
        return wait_for(lambda: self.messages(kind, **fields), f"a {kind} with {fields}")[0]

    def session(self, **fields: Any) -> Message:
        """Waits until there is just one session, and it has these fields."""
        return wait_for(
            lambda: len(listed := self.sessions) == 1 and listed[0].items() >= fields.items() and listed[0],
            f"one session with {fields}",
        )

    def story(self) -> list[str]:
        """The events as a screen would show them, a line each, but for to-do lists and receipts."""
        events = list(self._events)
        numbers = [event["seq"] for event in events]
        assert numbers == sorted(set(numbers)), "an event came twice or out of order"
        lines: dict[object, str] = {}
        for event in events:
            if event["type"] == "assistant_delta":
                key = event["session"], event["message"]
                lines[key] = lines.get(key, "claude: ") + event["text"]
            elif line := _line(event):
                lines[event["seq"]] = line
        return list(lines.values())

    def expect(self, *lines: str) -> None:
        """Waits until the story has gone on with these lines since the last call."""
        start, end = self._lines_checked, self._lines_checked + len(lines)
        with suppress(TimeoutError):
            wait_for(lambda: self.story()[start:end] == list(lines), "the story")
        assert self.story()[start:end] == list(lines)
        self._lines_checked = end

    def prompt(self) -> Message:
        return wait_for(lambda: self.prompts, "a prompt")[0]

    def answer(self, prompt: Message, decision: str, **details: Any) -> bool:
        """Says whether the daemon took the answer."""
        self.send_answer(prompt, decision, **details)
        return self.was_taken(prompt)

    def send_answer(self, prompt: Message, decision: str, **details: Any) -> None:
        self._send(type="permission_response", session=prompt["session"], id=prompt["id"], decision=decision, **details)

    def was_taken(self, prompt: Message) -> bool:
        return self.wait_for_message("permission_result", id=prompt["id"])["ok"]

    def decide(self, decision: str, **details: Any) -> Message:
        """Answers the next prompt, and returns it."""
        prompt = self.prompt()
        assert self.answer(prompt, decision, **details)
        return prompt

    def follow_up(self, text: str, **fields: Any) -> Message:
        """Returns the receipt."""
        self._follow_ups += 1
        name = f"m{self._follow_ups}"
        self._send(type="send_prompt", session=self.session(canSend=True)["id"], id=name, text=text, **fields)
        return self.wait_for_message("send_result", id=name)

    def request(self, kind: str, **fields: Any) -> Message:
        """Asks for some of the only session's work, and returns the reply."""
        return self.ask(kind, session=self.session()["id"], **fields)

    def ask(self, kind: str, **fields: Any) -> Message:
        return self.wait_for_message("reply", id=self.send_request(kind, **fields))

    def send_request(self, kind: str, **fields: Any) -> str:
        """Returns the id that its reply will have."""
        self._send(type=kind, id=(name := f"r{len(self.received)}"), **fields)
        return name

    def show(self, *, visible: bool) -> None:
        self._send(type="visibility", visible=visible)

    def ask_about_push(self, kind: str, **fields: Any) -> Message:
        before = len(self.messages("push_state"))
        self._send(type=kind, **fields)
        return wait_for(lambda: self.messages("push_state")[before:], "a push_state")[0]

    def describe(self) -> str:
        return "\n".join(json.dumps(message)[:300] for message in self.received)

    def close(self) -> None:
        self._socket.close()

    def _send(self, **message: Any) -> None:
        self._socket.send(json.dumps(message))

    def _listen(self) -> None:
        with suppress(ConnectionClosed):
            for message in map(json.loads, self._socket):
                self._apply(message)
                self.received.append(message)

    def _apply(self, message: Message) -> None:
        match message:
            case {"type": "ready", "resumed": resumed}:
                self.sessions, self.prompts = [], []
                if not resumed:
                    self._events, self._lines_checked = [], 0
            case {"type": "session_list", "sessions": sessions}:
                self.sessions = sessions
            case {"type": "status", "session": session}:
                status = {name: message.get(name) for name in ("state", "notice", "background")}
                self.sessions = [it | status if it["id"] == session else it for it in self.sessions]
            case {"type": "permission_request"}:
                self.prompts = [*self.prompts, message]
            case {"type": "permission_cancel", "id": prompt}:
                self.prompts = [it for it in self.prompts if it["id"] != prompt]
            case {"seq": _}:
                self._events.append(message)


def _line(event: Message) -> str | None:
    match event:
        case {"type": "user_message", "text": text}:
            return f"user: {text}"
        case {"type": "tool_use", "name": name, "summary": summary}:
            return f"{name}: {summary}"
        case {"type": "tool_result", "outcome": outcome}:
            return f"call {outcome}"
        case {"type": "api_error" | "note" as what, "kind": kind}:
            return f"{what}: {kind}"
        case {"type": "turn_done", "interrupted": interrupted}:
            return "turn interrupted" if interrupted else "turn done"
    return None
