"""What can be told from the files alone, which is all that macOS gets here."""

import hashlib
import os
import plistlib
import re
import subprocess
import tarfile
from pathlib import Path

import pytest
from system import run


@pytest.fixture
def formula(packages):
    return packages / "current/clv.rb"


def test_lintian_is_clean(deb):
    assert run("lintian", "--allow-root", "--fail-on", "error,warning", deb).stdout == ""


def test_the_checksums_cover_every_package(deb, tarball, bottle):
    expected = {f"{hashlib.sha256(file.read_bytes()).hexdigest()}  {file.name}" for file in (deb, tarball, bottle)}
    assert set((deb.parent / "SHA256SUMS").read_text().splitlines()) == expected


def test_the_hook_is_static(deb):
    run("dpkg", "--install", deb)
    assert "no dynamic section" in run("readelf", "--dynamic", "/usr/bin/clv-hook").stdout


def test_every_command_has_a_man_page_and_completions(deb, tmp_path):
    # Not installed: a minimal Debian has dpkg drop man pages.
    run("dpkg-deb", "--extract", deb, tmp_path)
    share = tmp_path / "usr/share"
    commands = set(re.findall(r"(?m)^  ([a-z-]+)  ", run(tmp_path / "usr/bin/clv", "--help").stdout)) - {"help"}
    assert {"setup", "pair"} <= commands
    for command in commands:
        assert "EXAMPLES" in run("zcat", share / f"man/man1/clv-{command}.1.gz").stdout
        for script in ("zsh/vendor-completions/_clv", "fish/vendor_completions.d/clv.fish"):
            assert command in (share / script).read_text()
    complete = 'source "$0"; COMP_WORDS=(clv pair --rep) COMP_CWORD=2; _clv clv --rep pair; echo "${COMPREPLY[@]}"'
    assert run("bash", "-c", complete, share / "bash-completion/completions/clv").stdout == "--replace\n"


def test_the_notices_cover_the_web_libraries(tarball):
    with tarfile.open(tarball) as archive:
        [name] = (name for name in archive.getnames() if name.endswith("/THIRD-PARTY"))
        notices = archive.extractfile(name).read().decode()
    for library in Path("relayd/web/vendor").iterdir():
        assert (library / "LICENSE").read_text().strip() in notices


def test_the_formula_parses(formula):
    run("ruby", "-c", formula)
    run("rubocop", "--only", "Lint", formula)


def test_the_formula_fits_the_tarball(formula, tarball):
    text = formula.read_text()
    version = tarball.name.split("-")[1]
    assert f'url "https://example.org/owner/repository/releases/download/v{version}/{tarball.name}"' in text
    assert f'sha256 "{hashlib.sha256(tarball.read_bytes()).hexdigest()}"' in text
    with tarfile.open(tarball) as archive:
        files = [Path(name) for name in archive.getnames()]
    installed = re.findall(r'"((?:bin|share)/[^"]+)"', text)
    assert "bin/clv-hook" in installed
    assert [pattern for pattern in installed if not any(file.match(pattern) for file in files)] == []


def test_the_bottle_is_named_and_laid_out_as_homebrew_expects(formula, bottle, tmp_path):
    text = formula.read_text()
    version, platform = re.fullmatch(r"clv-(.+)\.(\w+_linux)\.bottle\.tar\.gz", bottle.name).groups()
    assert f'root_url "https://example.org/owner/repository/releases/download/v{version}"' in text
    assert f'cellar: :any_skip_relocation, {platform}: "{hashlib.sha256(bottle.read_bytes()).hexdigest()}"' in text
    run("tar", "--extract", "--file", bottle, "--directory", tmp_path)
    keg = tmp_path / "clv" / version
    assert run(keg / "bin/clv", "--version").stdout == f"clv {version}\n"
    for file in ("bin/clv-hook", "etc/bash_completion.d/clv", "share/zsh/site-functions/_clv", "share/man/man1/clv.1"):
        assert (keg / file).is_file()
    assert (keg / ".brew/clv.rb").read_text() == re.sub(r"(?s)  bottle do.+?  end\n\n", "", text)


def test_the_plist_parses_and_runs_the_service():
    [path] = Path("relayd/service").glob("*.plist")
    agent = plistlib.loads(path.read_bytes())
    assert agent["ProgramArguments"][1:] == ["start", "--service"]
    assert agent["RunAtLoad"]
    assert agent["KeepAlive"]


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        (["--tag", "v0.1.0"], "both --repository and --tag"),
        (["--repository", "https://example.org/a/b", "--tag", "v999.0.0"], "the tag must be"),
        (["--repository", 'https://example.org/a/b"#{1}', "--tag", "v0.1.0"], "https address"),
        (["--maintainer", "Test"], "NAME <MAIL>"),
        (["--revision=0"], "a number from 1"),
        (["--out"], "needs a value"),
        (["riscv64"], "choose from"),
    ],
)
def test_a_mistake_is_named_before_anything_is_built(arguments, advice, tmp_path):
    env = os.environ | {"CARGO_TARGET_DIR": str(tmp_path)}
    result = subprocess.run(["scripts/package", *arguments], env=env, capture_output=True, text=True, check=False)
    assert result.returncode == 1
    assert advice in result.stderr
    assert list(tmp_path.iterdir()) == []
