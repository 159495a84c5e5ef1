"""A simulation of the unmodified Rokid glasses app, written from its source, and of the person who wears it."""

import json
import re
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from websockets.exceptions import ConnectionClosed

from .dial import dial
from .waiting import wait_for

LINES, COLUMNS = 3, 32
# The daemon takes an answer within 0.6 s of a card's showing for a stray swipe.
READING_TIME = 0.65
# What the daemon shows in a card's place while it waits for quiet after an allow.
SENDING = "Sending…"
# Android's recogniser reports a partial transcript about this often.
PARTIALS_APART = 0.2
# The silence after which it reports the whole sentence once more.
FINAL_SILENCE = 1.5
BREAK_MARK = "¬"
NEEDS_TERMINAL = "needs the terminal"


@dataclass(frozen=True)
class Card:
    session: str
    id: str
    text: str
    offers_always: bool
    shown_at: float

    def says(self, phrase: str) -> bool:
        return says(self.text, phrase)

    def has_next_page(self) -> bool:
        page = re.match(r"\S+ (\d+)/(\d+):", self.text)
        return bool(page) and page[1] != page[2]


def says(text: str, phrase: str) -> bool:
    """Whether `text` holds `phrase`, wherever its lines were broken."""
    return "".join(phrase.lower().split()) in "".join(text.replace(BREAK_MARK, "").lower().split())


class Rokid:
    def __init__(self, link: str) -> None:
        # The app splits the link by hand and decodes nothing.
        self._pairing = dict(part.split("=", 1) for part in link.removeprefix("clairvoyant://pair?").split("&"))
        self.received: list[dict[str, Any]] = []
        self.sessions: dict[str, dict[str, str]] = {}
        # Kept across reconnects, for as long as the session is listed.
        self._texts: dict[str, str] = {}
        self._cards: dict[str, Card] = {}
        self._lock = threading.Lock()
        self.connect()

    def connect(self) -> None:
        earlier = len(self.messages("ready"))
        self._socket = dial("ws://{host}:{port}/ws".format_map(self._pairing))
        threading.Thread(target=self._listen, daemon=True).start()
        self._send(type="hello", token=self._pairing["token"])
        wait_for(lambda: self.messages("ready")[earlier:], "the daemon to accept the token")

    def text(self) -> str:
        """All that the assistant has said, as the app has it."""
        with self._lock:
            return "".join(self._texts.values())

    def messages(self, kind: str) -> list[dict[str, Any]]:
        return [message for message in self.received if message["type"] == kind]

    def was_sent_to_the_terminal(self) -> bool:
        return any(says(card["description"], NEEDS_TERMINAL) for card in self.messages("permission_request"))

    def card(self) -> Card | None:
        """The card in front. It must be the only one, and wholly visible."""
        with self._lock:
            cards = list(self._cards.values())
        assert len(cards) <= 1, f"an answer could land on either of {cards}"
        for card in cards:
            lines = card.text.split("\n")
            assert len(lines) <= LINES, f"the display cuts off {card}"
            assert max(map(len, lines)) <= COLUMNS, f"the display cuts off {card}"
        return cards[0] if cards and not cards[0].text.startswith(SENDING) else None

    def wait_for_card(self, phrase: str = "") -> Card:
        return wait_for(lambda: (card := self.card()) and card.says(phrase) and card, f"a card that says {phrase!r}")

    def wait_until_clear(self) -> None:
        wait_for(lambda: not self._cards, "the card to go")

    def answer(self, card: Card, decision: str) -> None:
        """Reads the card and answers it. As in the app, it goes at once and nothing is acknowledged."""
        time.sleep(max(0, card.shown_at + READING_TIME - time.monotonic()))
        self._press(card, decision)

    def overhear(self, sentence: str) -> None:
        """Voice control: every transcript with an allowing word in it presses on whichever card is up."""
        words = sentence.lower().split()
        partials = [(PARTIALS_APART, " ".join(words[:count])) for count in range(1, len(words) + 1)]
        for pause, partial in [*partials, (FINAL_SILENCE, sentence.lower())]:
            time.sleep(pause)
            with self._lock:
                card = next(iter(self._cards.values()), None)
            if card and re.search("approve|allow|accept|yes|confirm|okay", partial):
                self._press(card, "allow")

    def turn_pages(self) -> list[Card]:
        """Reads the next prompt up to its last page, which stays open."""
        pages = [self.wait_for_card()]
        while pages[-1].has_next_page():
            self.answer(pages[-1], "allow")
            pages.append(self.wait_for_card())
        assert not pages[-1].says(NEEDS_TERMINAL), f"{pages[-1]} is no prompt"
        return pages

    def decide(self, decision: str) -> str:
        """Answers the next prompt on its last page. Returns all that was shown."""
        pages = self.turn_pages()
        assert decision != "allow_always" or pages[-1].offers_always, f"{pages[-1]} offers no always"
        self.answer(pages[-1], decision)
        return "\n".join(re.sub(r"^\S+ \d+/\d+:", "", page.text) for page in pages)

    def describe(self) -> str:
        return "\n".join(map(json.dumps, self.received))

    def close(self) -> None:
        self._socket.close_timeout = 0.1  # the daemon may be frozen
        self._socket.close()

    def _press(self, card: Card, decision: str) -> None:
        with self._lock:
            self._remove(card.session, card.id)
        self._send(type="permission_response", session=card.session, id=card.id, decision=decision)

    def _send(self, **message: str) -> None:
        self._socket.send(json.dumps(message))

    def _listen(self) -> None:
        with suppress(ConnectionClosed):
            for frame in self._socket:
                message = json.loads(frame)
                with self._lock:
                    self._apply(message)
                self.received.append(message)

    def _apply(self, message: dict[str, Any]) -> None:
        match message:
            case {"type": "session_list", "sessions": sessions}:
                self.sessions = {session["id"]: session for session in sessions}
                self._cards = {session: card for session, card in self._cards.items() if session in self.sessions}
                self._texts = {session: text for session, text in self._texts.items() if session in self.sessions}
            case {"type": "assistant_delta", "session": session, "text": text}:
                self._texts[session] = self._texts.get(session, "") + text
            # A prompt of an unlisted session gets no page.
            case {"type": "permission_request", "session": session, "id": card_id} if session in self.sessions:
                text = message["description"]
                text = text if text.startswith(message["tool"]) else f"{message['tool']}: {text}"
                offers_always = message.get("canAlwaysAllow", False)
                self._cards[session] = Card(session, card_id, text, offers_always, time.monotonic())
            case {"type": "permission_cancel", "session": session, "id": card_id}:
                self._remove(session, card_id)

    def _remove(self, session: str, card_id: str) -> None:
        if session in self._cards and self._cards[session].id == card_id:
            del self._cards[session]
