"""`POST /transcribe` and `POST /speak`."""

import json
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener

import pytest
from harness.sound import silence, syllable


@pytest.fixture
def post(clv, client):
    def post(path, body, token=None, mime="audio/pcm;rate=16000"):
        headers = {"authorization": f"Bearer {token or own}", "content-type": mime}
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        try:
            response = build_opener(ProxyHandler({})).open(
                Request(f"http://127.0.0.1:{client.port}{path}", body, headers)
            )
        except HTTPError as error:
            response = error
        with response:
            return response.status, response.read()

    own = clv.report("pair", "phone")["token"]
    return post


def test_words_come_back_and_decide_nothing(post, clv, client, session, server):
    assert client.wait_for_message("ready")["voice"] == ["listen", "speak"]
    hook = session.ask_to_run("a>b")
    assert post("/speak", {"prompt": client.prompt()["id"]})[1].startswith(b"ID3")
    assert post("/speak", {"text": "# All **done**"})[0] == 200
    assert server.spoken == ["shop wants to run: a greater than b. What is your answer?", "All done."]
    server.transcripts.append("Yes, payroll")
    assert post("/transcribe", syllable()) == (200, b'{"text":"Yes, payroll"}')
    assert post("/transcribe", silence(1)) == (200, b'{"text":""}')
    assert hook.is_waiting()
    assert "payroll" not in clv.describe()


def test_each_refusal_names_its_cause(post, clv, server):
    other = clv.report("pair", "specs", "--app", "hermes")["token"]
    server.status = 503
    for request, status, why in [
        (("/transcribe", b"", other), 401, b"not paired"),
        (("/transcribe", silence(61)), 413, b"60 s"),
        (("/transcribe", b"text", None, "audio/webm"), 415, b"is not WAV"),
        (("/speak", {"prompt": "gone"}), 404, b"no longer open"),
        (("/speak", {"words": "Hello"}), 400, b"text or prompt"),
        (("/speak", {"text": "Hello"}), 500, b"answered 503"),
    ]:
        answer = post(*request)
        assert answer[0] == status
        assert why in answer[1]
