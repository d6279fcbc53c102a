# SPDX-License-Identifier: GPL-2.0
"""The scripts that take a kernel tree, on one of two files."""

import gzip
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from machine import TOP

pytestmark = pytest.mark.one_core


class Checkout:
    def __init__(self, root):
        self.source, self.patches = root / "source", root / "top/kmod/patches"
        self.patches.mkdir(parents=True)
        shutil.copytree(TOP / "scripts", root / "top/scripts")
        (self.source / "mm").mkdir(parents=True)
        self.set_version("6.12.100")
        for name in "ab":
            (self.source / f"mm/{name}.c").write_text("stock\n")
        self.script = root / "top/scripts/tree"
        self.env = os.environ | {"KSRC": str(self.source), "TLBHUSH_CACHE": str(root / "cache")}

    def set_version(self, version):
        text = "VERSION = {}\nPATCHLEVEL = {}\nSUBLEVEL = {}\nmrproper:\n"
        (self.source / "Makefile").write_text(text.format(*version.split(".")))

    def tree(self, command):
        return subprocess.run([self.script, command], env=self.env, capture_output=True, text=True)

    def patched(self):
        run = self.tree("patched")
        assert run.returncode == 0, run.stderr
        return Path(run.stdout.strip())


@pytest.fixture
def checkout(tmp_path):
    """With a series of two patches, one for each file."""
    checkout = Checkout(tmp_path)
    tree = checkout.patched()
    for name in "ab":
        (tree / f"mm/{name}.c").write_text("patched\n")
        git = ["git", "-C", tree, "-c", "user.name=t", "-c", "user.email=t@localhost"]
        subprocess.run([*git, "commit", "-qam", f"Change {name}\n\nThe reason."], check=True)
    assert checkout.tree("export").returncode == 0
    return checkout


def test_an_edit_goes_into_the_patch_that_owns_the_file(checkout):
    second = (checkout.patches / "0002-Change-b.patch").read_text()
    (checkout.patched() / "mm/a.c").write_text("edited\n")
    assert checkout.tree("export").returncode == 0
    first = (checkout.patches / "0001-Change-a.patch").read_text()
    assert "+edited" in first
    assert "The reason." in first
    assert (checkout.patches / "0002-Change-b.patch").read_text() == second
    assert (checkout.source / "mm/a.c").read_text() == "stock\n"


def change_first_patch(checkout, old="+patched", new="+changed"):
    patch = checkout.patches / "0001-Change-a.patch"
    patch.write_text(patch.read_text().replace(old, new))


def test_a_changed_patch_touches_only_its_files(checkout):
    untouched = (checkout.patched() / "mm/b.c").stat().st_mtime_ns
    change_first_patch(checkout)
    tree = checkout.patched()
    assert (tree / "mm/a.c").read_text() == "changed\n"
    assert (tree / "mm/b.c").stat().st_mtime_ns == untouched


def test_neither_side_overwrites_the_others_changes(checkout):
    edited = checkout.patched() / "mm/b.c"
    edited.write_text("edited\n")
    change_first_patch(checkout)
    assert "not exported" in checkout.tree("patched").stderr
    assert "would undo" in checkout.tree("export").stderr
    assert edited.read_text() == "edited\n"


def test_a_patch_that_does_not_fit_is_named(checkout):
    change_first_patch(checkout, "-stock", "-other")
    assert "0001-Change-a.patch does not fit" in checkout.tree("patched").stderr


@pytest.mark.parametrize(("version", "reason"), [("6.13.0", "for 6.12"), ("6.12.96", "6.12.97")])
def test_other_versions_are_refused(tmp_path, version, reason):
    checkout = Checkout(tmp_path)
    checkout.set_version(version)
    run = checkout.tree("patched")
    assert run.returncode == 2
    assert reason in run.stderr


def kernel_deb(checkout, config):
    argv = [checkout.script.with_name("kernel-deb"), config]
    run = subprocess.run(argv, env=checkout.env, capture_output=True, text=True)
    assert run.returncode == 2
    return run.stderr


def test_kernel_deb_names_what_it_refuses(checkout, tmp_path):
    config = tmp_path / "config"
    assert "CONFIG=" in kernel_deb(checkout, "")
    assert f"cannot read {config}" in kernel_deb(checkout, config)
    config.write_text("CONFIG_ARM64=y\n")
    assert "x86-64" in kernel_deb(checkout, config)

    config.write_bytes(gzip.compress("\ufeff CONFIG_X86_64=y \r\n".encode()))
    change_first_patch(checkout, "-stock", "-other")
    assert "does not fit" in kernel_deb(checkout, config)
    checkout.set_version("6.12.96")
    assert "6.12.97" in kernel_deb(checkout, config)
