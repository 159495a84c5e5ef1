"""The lines that `clv remote add` prints, used as pasted."""

import csv
import json
import os
import re
import shlex
import shutil
import signal
import tempfile
from contextlib import ExitStack, closing
from pathlib import Path

import pytest
from harness.client import Client
from harness.clv import Clv
from harness.home import Home
from harness.waiting import wait_for
from server import Server, User, start


@pytest.fixture
def stack():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def root(stack):
    """Open to every user, so that only our own folders keep them out."""
    root = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="clv", dir="/tmp")))
    root.chmod(0o755)
    return root


@pytest.fixture
def laptop(stack, root):
    home = Home(root / "my 100% laptop")
    home.path.chmod(0o755)
    return stack.enter_context(closing(Clv(home, Path(os.environ["CLV_BIN"]))))


@pytest.fixture
def phone(stack, laptop):
    laptop.start()
    return stack.enter_context(closing(Client(laptop.report("pair", "phone", "--app", "client"))))


@pytest.fixture
def server(stack, root, laptop):
    return Server(stack, root, laptop.home)


@pytest.fixture
def connected_server(laptop, phone, server):
    _, config, _, commands, _ = laptop.run("remote", "add", "build").stdout.split("\n\n")
    server.ssh_config.write_text(f"{server.ssh_config.read_text()}\n{config}\n")
    assert laptop.home.run("sh", "-c", commands).stderr == ""
    return server


def assert_answered(user, phone, host):
    hook = user.ask()
    prompt = phone.decide("allow")
    assert (prompt["host"], hook.behavior()) == (host, "allow")
    phone.wait_for_message("permission_cancel", id=prompt["id"])


def restart(laptop, phone, user):
    laptop.kill()
    assert user.ask().behavior() == "pass"
    laptop.start(phone.port)
    phone.connect()


def test_a_prompt_behind_sshd_is_answered_through_stale_sockets_and_restarts(laptop, phone, connected_server):
    server, user = connected_server, connected_server.user
    assert user.ask().behavior() == "pass"
    first = server.log_in()
    assert_answered(user, phone, "build")
    phone.session(title="build: project", canSend=False)

    first.kill()
    first.wait()
    assert user.ask().behavior() == "pass"
    assert len(server.forwards()) == 1, "sshd leaves the socket behind"
    server.log_in()
    assert_answered(user, phone, "build")

    # A short login beside it, such as that of git or rsync, takes nothing away.
    assert laptop.home.run("ssh", "build", "true").stderr == ""
    wait_for(lambda: user.run("sh", "-c", "~/.local/bin/clv doctor").stdout.count("another machine"), "the doctor")
    assert_answered(user, phone, "build")

    restart(laptop, phone, user)
    assert_answered(user, phone, "build")


def test_a_forward_that_goes_silent_blocks_no_terminal_and_gives_way_to_the_next(phone, connected_server):
    server, user = connected_server, connected_server.user
    asleep = server.log_in()
    hidden = user.ask(agent_id="background")
    phone.prompt()
    asleep.send_signal(signal.SIGSTOP)
    assert hidden.behavior() == "pass"
    assert user.ask().behavior() == "pass"

    server.log_in()
    asleep.kill()
    wait_for(lambda: not phone.prompts, "the card to go")
    assert_answered(user, phone, "build")


def test_a_socket_left_by_a_login_with_no_shell_costs_one_login(laptop, phone, connected_server, stack):
    server, arrival = connected_server, Path(laptop.report("remote", "add", "build")["ssh_config"][1].split()[1])
    tunnel = start(stack, ["ssh", "-N", "build"], laptop.home.env)
    wait_for(arrival.exists, "the forward")
    tunnel.kill()
    wait_for(lambda: str(arrival) not in Path("/proc/net/unix").read_text(), "sshd to close it")

    said = laptop.home.run("ssh", "-o", "StreamLocalBindUnlink=yes", "build", "true").stderr
    assert "forwarding failed" in said, "the client's setting does not count"
    assert "log in again" in said
    server.log_in()
    assert_answered(server.user, phone, "build")


def test_a_container_with_another_uid_and_a_shared_claude_folder(stack, root, laptop, phone):
    _, lines, _ = laptop.run("remote", "add", "shop", "--container").stdout.split("\n\n")
    devcontainer, user = json.loads(f"{{{lines}}}"), User(stack, root / "container")
    socket = laptop.report("remote", "add", "other")["socket"]
    assert user.run("test", "-e", laptop.home.path).returncode == 0
    assert user.run("test", "-e", socket).returncode == 1, "another user of this machine reaches it"

    script = ["mount -t tmpfs -o mode=755 image /usr/local/bin", "mount -t tmpfs -o mode=755 image /run"]
    for fields in csv.reader(devcontainer["mounts"]):
        mount = dict(field.partition("=")[::2] for field in fields)
        assert "readonly" in mount
        script += [shlex.join(["mkdir" if Path(mount["source"]).is_dir() else "touch", mount["target"]])]
        script += [shlex.join(["mount", "--bind", "-o", "ro", mount["source"], mount["target"]])]
    container = start(stack, ["unshare", "--mount", "sh", "-ec", "; ".join([*script, "echo up; exec cat"])], user.env)
    assert container.stdout.readline() == "up\n"
    user.prefix = ["nsenter", "--mount", f"--target={container.pid}", *user.prefix]
    user.env |= devcontainer["containerEnv"]

    assert user.run("sh", "-c", devcontainer["postCreateCommand"]).returncode == 0
    assert user.run("find", "/run", "-type", "s").stdout == "/run/clairvoyant/hook.sock\n"
    assert_answered(user, phone, "shop")

    laptop.run("install-hook", "--shared")
    settings = ".claude/settings.json"
    assert (laptop.home.path / settings).read_text() == (user.home / settings).read_text(), "so one file serves both"
    restart(laptop, phone, user)
    assert_answered(user, phone, "shop")


def test_the_daemon_on_an_always_on_server(stack, root, laptop, server):
    """The laptop's sessions go to the server's daemon, by the lines in docs/machines.md."""
    for program in ("clv", "clv-hook"):
        shutil.copy(laptop.executable.with_name(program), root)
    user = server.user
    start(stack, [*user.prefix, root / "clv", "start", "--host", "127.0.0.1", "--port", "0"], user.env)
    wait_for(lambda: user.run(root / "clv", "status").returncode == 0, "the server's daemon")
    pairing = json.loads(user.run(root / "clv", "pair", "phone", "--app", "client", "--json").stdout)
    phone = stack.enter_context(closing(Client(pairing)))
    assert user.run(root / "clv", "remote", "add", "laptop").returncode == 0

    page = (Path(__file__).parents[2] / "docs/machines.md").read_text()
    lines = re.search(r"Host build-clv\n(?:.+\n)+", page)[0].replace("/home/you", str(user.home))
    config = server.ssh_config.read_text().replace("Host build", "Host build build-clv")
    me = User(stack, root / "me")
    server.ssh_config.write_text(f"{config}\n{lines}")
    me.run("mkdir", "-m", "700", me.home / ".clairvoyant")
    assert me.run(root / "clv", "install-hook").returncode == 0
    os.chown(root / "user", me.uid, me.uid)

    for _ in ("the first tunnel", "one after its stale socket"):
        tunnel = start(stack, [*me.prefix, "ssh", "-F", server.ssh_config, "build-clv", "echo in; exec cat"], me.env)
        assert tunnel.stdout.readline() == "in\n"
        assert_answered(me, phone, "laptop")
        tunnel.kill()
        tunnel.wait()
        assert me.ask().behavior() == "pass"
