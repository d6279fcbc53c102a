# SPDX-License-Identifier: GPL-2.0
import subprocess

import pytest
from machine import TOP

pytestmark = pytest.mark.one_core


def vm(*arguments, **options):
    argv = [TOP / "scripts/vm", "--no-build", "--cpus", "1", *arguments]
    options.setdefault("input", "")
    return subprocess.run(argv, capture_output=True, text=True, **options)


def test_arguments_streams_and_status_pass_through():
    script = 'read -r line; echo "$line|$1|$PWD|$UID"; type -P tlbhush tlbhushd bpftool >&2; exit 7'
    run = vm("--", "bash", "-c", script, "-", "a 'b' $c", input="in\n")
    assert (run.returncode, run.stdout) == (7, f"in|a 'b' $c|{TOP}|0\n")
    assert len(run.stderr.split()) == 3


def test_a_kernel_warning_fails_the_run():
    run = vm("--", "sh", "-c", "echo '<4>WARNING: CPU: 0 PID: 1 at made.up' >/dev/kmsg")
    assert run.returncode == 125
    assert "made.up" in run.stderr


def test_a_panic_fails_the_run_with_the_log():
    run = vm("--", "sh", "-c", "echo c >/proc/sysrq-trigger")
    assert run.returncode == 125
    assert "Kernel panic" in run.stderr


def test_a_timeout_fails_the_run():
    run = vm("--timeout", "3", "--", "sleep", "1000")
    assert run.returncode == 124
    assert "timed out" in run.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--kernel", "base"], "--kernel takes"),
        (["--topology", "ring"], "--topology takes"),
        (["--cpus", "65"], "--cpus takes"),
        (["--fast", "1G"], "--fast takes"),
        (["--quick"], "unrecognized option"),
    ],
)
def test_bad_options_are_named(arguments, message):
    run = vm(*arguments, "--", "true")
    assert run.returncode == 2
    assert message in run.stderr
