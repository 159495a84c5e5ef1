"""`clv voice`, with stand-ins for the programs that this machine lacks."""

import threading
import tomllib
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

SENTENCE = "Please run the tests again and tell me what happened."


def install(home, name, script):
    (home.bin / name).write_text(f"#!/bin/sh\n{script}\n")
    (home.bin / name).chmod(0o755)


@pytest.fixture
def hub(fresh):
    """A folder that stands in for Hugging Face."""
    (folder := fresh.home.root / "hub").mkdir()
    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder))
    threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
    fresh.callback(server.server_close)
    fresh.callback(server.shutdown)
    fresh.home.env["HF_ENDPOINT"] = f"http://127.0.0.1:{server.server_port}"
    return folder


def test_a_model_is_fetched_once_and_the_config_keeps_its_comments(fresh, hub):
    clv, home = fresh.clv, fresh.home
    file = clv.configure("\ufeff# Mine\r\nport = 4400\r\n\r\n[Voice]\r\nLanguage = 'en' # for now\r\n")
    assert "brew install whisper-cpp" in clv.run("voice", "setup", check=False).stderr
    install(home, "whisper-cli", f"cat >/dev/null; echo '{SENTENCE}'")
    assert "cannot fetch ggml-base.en.bin" in clv.run("voice", "setup", check=False).stderr
    assert "there is no file" in clv.run("voice", "setup", "--model", "./none.bin", check=False).stderr

    (model := hub / "ggerganov/whisper.cpp/resolve/main/ggml-base.en.bin").parent.mkdir(parents=True)
    model.write_text("weights")
    first = clv.run("voice", "setup")
    assert "100.0%" in first.stderr
    assert [it.name for it in (home.path / ".local/share/clairvoyant/models").iterdir()] == ["ggml-base.en.bin"]
    written = file.read_text()
    assert all(comment in written for comment in ["# Mine", "# for now"])
    assert tomllib.loads(written)["Voice"]["speak"] == {"engine": "espeak", "program": "/usr/bin/espeak-ng"}
    assert "Fetching" not in clv.run("voice", "setup").stdout
    assert file.read_text() == written
    assert "listens with whisper.cpp, and speaks with espeak-ng" in clv.run("doctor", check=False).stdout

    install(home, "whisper-cli", "echo Something else entirely")
    assert "not what was said" in clv.run("voice", "setup", "--voice", "en-gb", check=False).stderr
    assert file.read_text() == written
    (home.bin / "whisper-cli").unlink()
    assert "whisper-cli is gone" in clv.run("doctor", check=False).stdout
    clv.run("voice", "off")
    assert tomllib.loads(file.read_text()) == {"port": 4400}


def test_an_endpoint_gets_its_key_and_the_config_does_not(fresh, server):
    (key := fresh.home.path / "key").write_text("\ufeffsk-made-up\r\n")
    server.transcripts.append(SENTENCE)
    fresh.clv.run("voice", "setup", "--listen-url", server.url, "--speak-url", server.url, "--key-file", str(key))
    assert (server.spoken, server.keys) == ([SENTENCE], {"Bearer sk-made-up"})
    assert "sk-made-up" not in (fresh.home.path / ".config/clairvoyant/config.toml").read_text()
    assert "use https" in fresh.clv.run("voice", "setup", "--listen-url", "http://example.com", check=False).stderr
