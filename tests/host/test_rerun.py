# SPDX-License-Identifier: GPL-2.0
"""Only QEMU's own fault earns a test another run."""

import shutil
import subprocess
import sys

import pytest
from machine import TOP

pytestmark = pytest.mark.one_core

INT3, WRONG = "Oops: int3: 0000", "wrong data"
SUITE = """
import pathlib, pytest

@pytest.mark.parametrize("message", pathlib.Path("messages").read_text().splitlines())
def test_fails_at_first(message):
    with open(message, "a") as runs:
        runs.write(".")
        assert runs.tell() > {failures}, message
"""


@pytest.mark.parametrize(
    ("messages", "failures", "options", "status", "runs"),
    [
        ([INT3], 1, [], 0, 2),
        ([INT3], 1, ["-n1"], 0, 2),
        ([INT3], 3, [], 1, 3),
        ([WRONG], 1, [], 1, 1),
        ([INT3, WRONG], 1, [], 1, 1),
    ],
)
def test_rerun(tmp_path, monkeypatch, messages, failures, options, status, runs):
    monkeypatch.delenv("TLBHUSH_RERUNS_LEFT", raising=False)
    shutil.copy(TOP / "tests/conftest.py", tmp_path)
    (tmp_path / "messages").write_text("\n".join(messages))
    (tmp_path / "test_suite.py").write_text(SUITE.format(failures=failures))
    argv = [sys.executable, "-m", "pytest", *options]
    assert subprocess.run(argv, cwd=tmp_path, capture_output=True).returncode == status
    assert len((tmp_path / messages[0]).read_text()) == runs
