# SPDX-License-Identifier: GPL-2.0
"""The two bcc tools."""

import pytest
from machine import Guest
from observer.support import HOSTILE, HOSTILE_SHOWN, PREPARE, stat

pytestmark = pytest.mark.one_core


@pytest.fixture(scope="module")
def guest():
    with Guest("release", cpus=2) as guest:
        guest.run(PREPARE)
        yield guest


def start_bcc_tool(guest, command):
    guest.run(f"""
        rm -f /run/bcc.*
        {command} >/run/bcc.out 2>/run/bcc.err & echo $! >/run/bcc.pid
        until grep -qs Tracing /run/bcc.err; do kill -0 $! || ! cat /run/bcc.err; sleep 1; done
    """)


def stop_bcc_tool(guest):
    script = "pid=$(</run/bcc.pid); kill $pid; tail --pid $pid -f /dev/null; cat /run/bcc.out"
    return guest.out(script).splitlines()


def test_stacks(guest):
    start_bcc_tool(guest, "tlbhush-stacks")
    # The load outlives the tool, which reads its symbols.
    load = guest.out("load-pain jitter 100000000 $'a;b\\n\\e' >/dev/null & echo $!; sleep 4")
    stack, count = stop_bcc_tool(guest)[0].rsplit(" ", 1)
    guest.run(f"kill {load}")
    frames = stack.split(";")
    assert int(count) > 20
    assert frames[0] == r"a\x3bb\x0a\x1b"
    assert any(frame.endswith("munmap") for frame in frames)
    assert frames.index("__x64_sys_munmap_[k]") < frames.index("flush_tlb_mm_range_[k]")


def test_migratesnoop(guest):
    start_bcc_tool(guest, "tlbhush-migratesnoop --reason ' MBIND' --to-node 1")
    guest.run(f"load-pain move 4; load-pain mbind 4 {HOSTILE}")
    rows = [line.split()[2:8] for line in stop_bcc_tool(guest)[1:]]
    assert rows == 32 * [[HOSTILE_SHOWN, "mbind", "0", "1", "1", "anon"]]
    reasons = stat(guest, "true")["pages_migrated"]["by_reason"]
    assert ", ".join(reasons) in " ".join(guest.out("tlbhush-migratesnoop --help").split())
