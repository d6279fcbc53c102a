# SPDX-License-Identifier: GPL-2.0
"""Runs a file of tests again if QEMU killed its guest (see docs/safety.md)."""

import os
import subprocess
import sys

import pytest

STALE_INT3 = "Oops: int3"
RERUNS_LEFT = "TLBHUSH_RERUNS_LEFT"

failures = []


def pytest_runtest_logreport(report):
    if report.failed:
        failures.append((report.fspath, STALE_INT3 in report.longreprtext + report.capstderr))


@pytest.hookimpl(wrapper=True)
def pytest_cmdline_main(config):
    status = yield
    only_qemu = failures and all(by_qemu for _, by_qemu in failures)
    # A worker of xdist leaves this to its controller.
    left = 0 if hasattr(config, "workerinput") else int(os.environ.get(RERUNS_LEFT, "2"))
    if status != pytest.ExitCode.TESTS_FAILED or not only_qemu or not left:
        return status
    files = sorted({str(config.rootpath / path) for path, _ in failures})
    print("==> QEMU ran an int3 that had been patched away; again:", *files, flush=True)
    env = os.environ | {RERUNS_LEFT: str(left - 1)}
    return subprocess.call([sys.executable, "-m", "pytest", *files], env=env)
