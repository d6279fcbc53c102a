# SPDX-License-Identifier: GPL-2.0
import shutil
import subprocess

import pytest
from machine import TOP

pytestmark = pytest.mark.one_core


@pytest.fixture
def make(tmp_path):
    shutil.copytree(TOP / "kmod", tmp_path / "kmod")
    for name in "Makefile", "Kbuild":
        shutil.copy(TOP / name, tmp_path)
    kdir = subprocess.check_output([TOP / "scripts/kernel", "release"], text=True).strip()
    argv = ["make", "-C", tmp_path, f"KDIR={kdir}"]
    return lambda *more: subprocess.run([*argv, *more], capture_output=True, text=True)


def test_kdir_builds_just_the_module(make, tmp_path):
    assert make().returncode == 0
    assert (tmp_path / "tlbhush.ko").exists()
    assert not (tmp_path / "build").exists()


def test_an_unpatched_kernel_is_named_as_the_cause(make):
    run = make("CONFIG_TLBHUSH=")
    assert run.returncode != 0
    assert "needs a kernel with the series" in run.stderr
