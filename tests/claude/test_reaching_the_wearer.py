"""Claude Code uses the tools of `clv mcp`, as `clv setup --mcp` registers them."""

import base64
import subprocess

import pytest
from harness.model import tool
from harness.waiting import wait_for

PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="


@pytest.fixture(autouse=True)
def set_up(machine, clv):
    """Setup's own daemon takes over. With a device paired, setup waits for none."""
    clv.pair("spare")
    clv.kill()
    machine.callback(clv.run, "service", "stop", check=False)
    clv.run("setup", "--mcp", "--yes", "--host", "127.0.0.1")


@pytest.fixture
def worn(home, clv):
    """Glasses with a camera. Gives what they have shown so far."""
    photo, shown = home.root / "pixel.png", home.root / "shown"
    photo.write_bytes(base64.b64decode(PIXEL))
    command = [clv.executable, "try", "--app", "hermes", "--photo", photo]
    with shown.open("w") as log:
        glasses = subprocess.Popen(command, env=home.env, stdin=subprocess.PIPE, stdout=log, stderr=log)
    with glasses:
        wait_for(lambda: "Connected" in shown.read_text(), "the glasses to connect")
        yield shown.read_text
        glasses.kill()


def test_only_the_camera_needs_permission_and_its_photo_reaches_the_model(machine, clv, model, client, worn):
    show, remind = tool("mcp__clv__show_text", text="Look left"), tool("mcp__clv__remind", text="Tea", **{"in": "1s"})
    buzz, photo = tool("mcp__clv__buzz"), tool("mcp__clv__capture_photo")
    terminal = machine.terminal()
    terminal.ask([show], [buzz], [remind], [photo])
    assert all(model.succeeded(call) for call in (show, buzz, remind))
    assert "[camera]" not in worn()
    assert client.decide("allow")["tool"] == "mcp__clv__capture_photo"

    (image,) = [block for block in model.result(photo)["content"] if block["type"] == "image"]
    assert image["source"] == {"type": "base64", "media_type": "image/png", "data": PIXEL}
    for words in ("[display] Claude says: Look left", "[buzz] tap", "[reminder] Claude says: Tea", "taking a photo"):
        wait_for(lambda words=words: words in worn(), words)

    (stored,) = machine.home.path.glob(".local/share/clairvoyant/photos/*")
    terminal.wait_until_idle()
    terminal.ask([read := tool("Read", file_path=str(stored))])
    assert model.succeeded(read)
    assert len(client.messages("permission_request")) == 1
