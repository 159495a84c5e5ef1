"""The tarball and `cargo install --git`, each for a user who cannot read the checkout."""

from pathlib import Path

from system import Session, run


def set_up_and_answer(user, folder):
    assert user.home.run("ls", Path.cwd(), check=False).returncode != 0
    user.home.env["PATH"] += f":{folder}"
    user.log_in()
    user.clv.run("setup")
    assert Path(f"/proc/{user.daemon()}/exe").readlink() == folder / "clv"
    Session(user).allow_on_glasses("file")

    user.log_out()
    user.log_in()
    user.daemon()


def test_the_tarball(user, tarball):
    local = user.home.path / ".local"
    user.home.run("install", "-d", "-m", "700", local / "share")
    run("cp", tarball, user.home.project)
    user.home.run("tar", "-xzf", tarball.name, "-C", local, "--strip-components=1")
    assert (local / "share").stat().st_mode & 0o777 == 0o700
    set_up_and_answer(user, local / "bin")


def test_cargo_install(user, packages):
    cargo = user.home.path / ".cargo"
    run("cp", "-r", packages / "cargo", cargo)
    set_up_and_answer(user, cargo / "bin")
