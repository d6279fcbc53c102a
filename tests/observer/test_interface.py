# SPDX-License-Identifier: GPL-2.0
"""What needs no guest: units, options, the manual and the installed files."""

import re

import pytest
from machine import TOP
from observer.support import BIN, BUILD, PROMETHEUS, SHARE, run
from reference import reference_section

pytestmark = pytest.mark.one_core

MAN = TOP / "userspace/man"
# selftest has a page and tests of its own.
COMMANDS = re.findall(r"^  (?!selftest)(\w+) ", run(BIN / "tlbhush", "--help").stdout, re.M)
PROGRAMS = ["tlbhushd", "tlbhush-stacks", "tlbhush-migratesnoop", "tlbhush-live"]


def tool(line):
    program, *words = line.split(" ")
    return run(BIN / program, *words)


def flags(text):
    return set(re.findall(r"--[a-z][a-z-]*", text)) - {"--help", "--usage", "--version"}


def test_units():
    result = run(BUILD / "unit-tests")
    assert result.returncode == 0, result.stdout + result.stderr


@pytest.mark.parametrize("name", [f"tlbhush {command}" for command in COMMANDS] + PROGRAMS)
def test_reference_and_man_page_have_the_real_flags(name):
    usage = tool(f"{name} --help").stdout
    real = flags(" ".join(re.findall(r"^ +(?:-.(?: \w+)?, )?--\S+", usage, re.M)))
    synopsis = re.findall(r"^    .*", reference_section(name), re.M)
    assert flags(" ".join(synopsis)) == real

    program, _, command = name.partition(" ")
    page = (MAN / f"{program}.8").read_text().replace("\\-", "-")
    if command:
        page = re.search(rf"^\.SS {command}\n(.*?)^\.S[SH]", page, re.M | re.S)[1]
    assert flags(page) == real


def test_the_reference_has_the_real_short_flags():
    lines = [f"tlbhush {command}" for command in COMMANDS] + ["tlbhushd"]
    usage = "".join(tool(f"{line} --help").stdout for line in lines)
    tables = reference_section("Common options") + reference_section("tlbhushd")
    listed = set(re.findall(r"`(-\w)`, `(--[a-z]+)", tables))
    real = set(re.findall(r"(-[^?V]), (--[a-z]+)", usage))
    assert real == listed | {("-I", "--input"), ("-r", "--rounds")}


def test_selftest_is_a_command():
    assert "--seed" in tool("tlbhush selftest --help").stdout


def test_there_are_eight_commands_and_clean_man_pages():
    assert len(COMMANDS) == 8
    result = run("mandoc", "-Tlint", "-Wwarning", *MAN.glob("*.8"))
    assert (result.returncode, result.stdout) == (0, "")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("tlbhush frobnicate", "no command is called"),
        ("tlbhush stat --duration soon", "--duration takes a time"),
        ("tlbhush stat --duration nan", "--duration takes a time"),
        ("tlbhush stat --duration 1 true", "not both"),
        ("tlbhush stat --cpu 0-99999", "--cpu takes a whole number"),
        ("tlbhush stat --cpu 0,,1", "--cpu takes a whole number"),
        ("tlbhush stat --pid 4194304", "there is no process"),
        ("tlbhush stat --cgroup /no/such\x1b", r"'/no/such\x1b' is not in the cgroup"),
        ("tlbhush record --interval 1ms", "--interval takes a time"),
        ("tlbhush top", "needs a terminal"),
        ("tlbhush compare", "needs a command"),
        ("tlbhush compare --rounds 1 true", "--rounds takes"),
        ("tlbhushd --group no-such-group", "there is no group"),
        ("tlbhush-stacks --pid x", "takes a whole number"),
        ("tlbhush-migratesnoop --reason boredom", "invalid choice"),
        ("tlbhush-live soon", "Usage"),
    ],
)
def test_bad_arguments(line, message):
    result = tool(line)
    assert result.returncode == 2
    assert message in result.stderr


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("tlbhush re", "record report"),
        ("tlbhush stat --c", "--cgroup --cpu"),
        ("tlbhushd --li", "--listen"),
        ("tlbhush-migratesnoop --r", "--reason"),
        ("tlbhush stat -- ls --c", ""),
    ],
)
def test_completion(line, expected):
    script = f"""
        PATH={BIN}:$PATH; . {SHARE}/completion.bash
        COMP_WORDS=({line}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
        _tlbhush "${{COMP_WORDS[0]}}" "${{COMP_WORDS[-1]}}"; echo "${{COMPREPLY[@]}}"
    """
    assert sorted(run("bash", "-c", script).stdout.split()) == expected.split()


def test_alert_rules():
    for words in ("check", "rules", SHARE / "alerts.yml"), ("test", "rules", "alerts.yml"):
        result = run(PROMETHEUS / "promtool", *words, cwd=TOP / "tests/observer")
        assert result.returncode == 0, result.stdout + result.stderr


def test_install_and_uninstall(tmp_path):
    def make(target, *variables):
        run("make", "-C", TOP, target, *variables, check=True)

    def files():
        return [path for path in tmp_path.rglob("*") if path.is_symlink() or path.is_file()]

    staged = f"DESTDIR={tmp_path}/a stage", "PREFIX=/usr"
    make("install", *staged)
    usr = tmp_path / "a stage/usr"
    for program in "tlbhush", "tlbhush-selftest", *PROGRAMS:
        assert run(usr / "sbin" / program, "--help").returncode == 0
        assert (usr / f"share/man/man8/{program}.8").exists()
    assert "--seed" in run(usr / "bin/tlbhush", "selftest", "--help").stdout
    unit = "lib/systemd/system/tlbhushd.service"
    assert "ExecStart=/usr/sbin/tlbhushd\n" in (usr / unit).read_text()
    make("uninstall", *staged)
    assert files() == []

    make("install", f"PREFIX={tmp_path}")
    verified = run("systemd-analyze", "verify", "--man=no", tmp_path / unit)
    assert (verified.returncode, "tlbhushd" in verified.stderr) == (0, False)
    rated = run("systemd-analyze", "security", "--offline=yes", "--threshold=30", tmp_path / unit)
    assert rated.returncode == 0, rated.stdout


def test_the_program_the_package_and_the_changelog_have_one_version():
    version = tool("tlbhush --version").stdout.split()[1]
    assert (TOP / "debian/changelog").read_text().startswith(f"tlbhush ({version}) ")
    assert re.search(r"^## (.*)", (TOP / "CHANGELOG.md").read_text(), re.M)[1] == version
