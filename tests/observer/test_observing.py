# SPDX-License-Identifier: GPL-2.0
"""Without the module, the commands name the right cause and process."""

import html
import json
import re

import pytest
from machine import Guest
from observer.support import (
    AS_NOBODY,
    AWAIT,
    BIN,
    HOSTILE,
    HOSTILE_SHOWN,
    PREPARE,
    eventually,
    json_lines,
    largest,
    render,
    run,
    stat,
    stat_and_rise,
)
from reference import documented

BALANCED = """
echo 1 >/proc/sys/kernel/numa_balancing
trap 'echo 0 >/proc/sys/kernel/numa_balancing' EXIT
"""


@pytest.fixture(scope="module")
def guest():
    with Guest("release", cpus=2, fast=320) as guest:
        guest.run(f"""{PREPARE}
            mountpoint -q /sys/kernel/debug || mount -t debugfs none /sys/kernel/debug
            cd /sys/kernel/debug/sched/numa_balancing
            echo 100 | tee scan_delay_ms scan_period_min_ms
            mkdir /run/disk; truncate -s 16M /run/image; mkfs.ext4 -q /run/image
            mount -o loop /run/image /run/disk
        """)
        yield guest


def assert_blames(sample, cause, comm):
    causes = sample["shootdowns"]["by_cause"]
    print(comm, {name: count for name, count in causes.items() if count})
    assert largest(causes) == cause
    assert causes["other"] < 0.05 * sample["shootdowns"]["total"]
    assert sample["culprits"][0]["comm"] == comm
    assert largest(sample["culprits"][0]["by_cause"]) == cause
    assert sample["victims"][0]["comm"] == comm


def test_allocator_purges(guest):
    assert_blames(stat(guest, "load-pain purger 200"), "madvise", "purger")


def test_runtime_maps_for_each_request(guest):
    sample = stat(guest, "load-pain requests 200")
    assert_blames(sample, "munmap", "requests")
    assert sample["shootdowns"]["matrix"]["1"]["0"] > 0 < sample["shootdowns"]["matrix"]["0"]["1"]


def test_scanner_stalls_a_server(guest):
    sample = stat(guest, BALANCED + "load-pain scanner 150")
    assert_blames(sample, "numa_scan", "scanner")
    assert sample["faults"]["hint_local"] > sample["faults"]["hint_remote"]


def test_database_sleeps_on_migrating_pages(guest):
    def with_a_stall():
        """Two processes have to meet on a page."""
        sample = stat(guest, BALANCED + "load-pain database 1")
        return any(r["stall_ns"] for r in sample["victims"] if r["comm"] == "database") and sample

    sample = eventually(with_a_stall, 120)
    assert_blames(sample, "numa_hint", "database")
    assert sample["faults"]["hint_remote"] >= sample["pages_migrated"]["by_reason"]["numa_hint"] > 0
    assert sample["pages_migrated"]["stall"]["count"] > 0


def test_compaction_for_huge_pages(guest):
    # Or reclaiming the page cache would make room for them.
    guest.run("echo 3 >/proc/sys/vm/drop_caches")
    sample, moved = stat_and_rise(guest, "pgmigrate_success", "load-pain fragments 1")
    assert_blames(sample, "compaction", "fragments")
    pages = sample["pages_migrated"]["routes"]["compaction"]["0"]["0"]["pages"]
    assert pages == pytest.approx(moved, rel=0.05, abs=32)


def test_pinned_thread_jitters(guest):
    sample = stat(guest, "load-pain jitter 200")
    assert_blames(sample, "munmap", "jitter")
    shootdowns = sample["shootdowns"]
    assert largest(shootdowns["by_cpu"]) == "1"
    assert shootdowns["ranged"] > 10 * shootdowns["full"]
    assert shootdowns["wait"]["sum_ns"] > shootdowns["handler"]["sum_ns"] > 0
    assert sum(shootdowns["handler"]["buckets"].values()) == shootdowns["handler"]["count"]


def test_the_other_causes(guest):
    causes = {
        "move": {"move_pages"},
        "mremap": {"mremap"},
        "cow": {"cow", "fork"},
        "thp": {"thp"},
        "writeback": {"writeback"},
        "pageout": {"reclaim"},
        "truncate": {"truncate"},
    }
    rounds = {"cow": 5, "writeback": 5, "pageout": 10}
    loads = "\n".join(f"load-pain {kind} {rounds.get(kind, 30)}" for kind in causes)
    sample = stat(guest, f"cd /run/disk\n{loads}")
    for kind, expected in causes.items():
        sent = next(row for row in sample["culprits"] if row["comm"] == kind)["by_cause"]
        assert expected <= set(sent), kind
        assert "other" not in sent, kind


def test_ksm(guest):
    script = """
        echo 1 >/sys/kernel/mm/ksm/run
        load-pain twins 1
        echo 2 >/sys/kernel/mm/ksm/run
    """
    culprits = stat(guest, script)["culprits"]
    assert set(next(row for row in culprits if row["comm"] == "ksmd")["by_cause"]) == {"ksm"}


def test_fault_locks_agree_with_the_kernel(guest):
    populate = "import mmap; mmap.mmap(-1, 20000 * 4096, mmap.MAP_PRIVATE | mmap.MAP_POPULATE)"
    script = f"load-pain faults 50; python3 -c '{populate}'"
    sample, locks = stat_and_rise(guest, "vma_lock_success", script)
    assert sample["faults"]["vma_lock"] == pytest.approx(locks, rel=0.01)
    assert sample["faults"]["mmap_lock"] >= 20000


def test_filters(guest):
    guest.run("mkdir -p /sys/fs/cgroup/outer/inner")
    script = """
        load-pain purger 50
        (echo 0 >/sys/fs/cgroup/outer/inner/cgroup.procs; PAIN_CPU=1 exec load-pain jitter 50)
    """
    sample = stat(guest, script, "--cgroup ' /outer '")
    assert_blames(sample, "munmap", "jitter")
    assert sample["culprit_cgroups"][0]["cgroup"] == "/outer/inner"
    assert "purger" not in [row["comm"] for row in sample["culprits"]]
    assert sample["faults"]["total"] is None

    sample = stat(guest, script, "--cpu 1")
    assert_blames(sample, "madvise", "purger")
    assert sample["shootdowns"]["by_cpu"]["0"] == 0

    pid = guest.out("""
        mkfifo /run/go /run/done
        (read -r </run/go; exec load-pain mremap 50 >/run/done) >/dev/null 2>&1 & echo $!
    """)
    sample = stat(guest, "load-pain purger 50; echo >/run/go; cat /run/done", f"--pid {pid}")
    assert_blames(sample, "mremap", "mremap")
    assert sample["culprits"][0]["pid"] == int(pid)
    assert "purger" not in [row["comm"] for row in sample["culprits"]]


def test_stat_is_quiet_and_passes_on_the_status(guest):
    idle = json.loads(guest.out("exec tlbhush stat --json --duration 2.5"))
    assert "tlbhush" not in [row["comm"] for row in idle["culprits"]]
    assert guest.run("tlbhush stat sh -c 'exit 7'", check=False).returncode == 7
    missing = guest.run("tlbhush stat -- no-such-program", check=False)
    assert (missing.returncode, "no-such-program" in missing.stderr) == (127, True)
    stopped = guest.run("tlbhush stat -- sh -c 'kill $PPID; exec sleep 100'", check=False)
    assert (stopped.returncode, "shootdowns in" in stopped.stdout) == (143, True)


@pytest.mark.parametrize(
    ("script", "remedy"),
    [
        (f"{AS_NOBODY} /run/tlbhush-copy stat true", "run as root"),
        (
            "unshare -m sh -c 'mount -t tmpfs none /sys/kernel/btf; tlbhush doctor'",
            "CONFIG_DEBUG_INFO_BTF",
        ),
        ("tlbhush policy", "modprobe tlbhush"),
        ("tlbhush compare true", "modprobe tlbhush"),
    ],
)
def test_one_line_remedies(guest, script, remedy):
    result = guest.run(f"cp build/bin/tlbhush /run/tlbhush-copy; {script}", check=False)
    assert result.returncode == 1
    assert remedy in result.stderr
    assert result.stderr.count("\n") == 1


def test_doctor(guest):
    out = guest.out(f"tlbhush doctor -- load-pain mbind 400 {HOSTILE}")
    assert "policy        not loaded" in out
    assert "Top cause:   mbind" in out
    assert f"Top culprit: {HOSTILE_SHOWN} (pid" in out
    assert "Call mbind() before" in out
    assert int(re.search(r"could act on (\d+)%", out)[1]) >= 90


def test_trace(guest):
    guest.run("tlbhush trace -j -t 0 -o /run/events -- load-pain move 40")
    events = json_lines(guest.out("cat /run/events"))
    assert {key for event in events for key in event} == documented("Events")
    ours = [event for event in events if event.get("cause") == "move_pages"]
    assert {event["kind"] for event in ours} == {"wait", "handler", "migration"}
    assert all(e["sender"]["comm"] == "move" for e in ours if e["kind"] == "handler")
    assert max(event.get("pages", 0) for event in ours) == 64

    assert guest.out("tlbhush trace -j -t 1h -- sh -c 'load-pain jitter 20 >&2'") == ""
    text = guest.out(f"tlbhush trace -t 0 -- load-pain jitter 20 {HOSTILE}")
    assert f"{HOSTILE_SHOWN} on CPU 0" in text
    assert "\x1b" not in text


def test_record_killed_then_report(guest, tmp_path):
    text = guest.out(f"""{AWAIT}
        tlbhush record -i 0.2 -t 0 -o /run/recording & recorder=$!
        await '[[ -s /run/recording ]]'
        load-pain jitter 50 {HOSTILE} >/dev/null
        await 'grep -q "culprits.:.{{.*img" /run/recording'
        kill -9 $recorder
        cat /run/recording
    """)
    (tmp_path / "tlbhush.jsonl").write_text(text + "\n")
    assert set(json.loads(text.splitlines()[0])) == documented("Header")
    result = run(BIN / "tlbhush", "report", cwd=tmp_path, check=True)
    assert "cut short" in result.stderr
    page = render(tmp_path / "tlbhush.html", tmp_path)
    assert f"<td>{html.escape(HOSTILE_SHOWN, quote=False)}</td>" in page
    assert "<img" not in page
    assert "CPU 0 to CPU 1" in page


def test_top_live(guest):
    screen = guest.out(f"""{AWAIT}
        tmux -u new -d -x 80 -y 24 'tlbhush top --cpu 1'
        await 'tmux capture-pane -p | grep -q CULPRIT'
        load-pain jitter 100000000 {HOSTILE} & load=$!
        await 'tmux capture-pane -p | tee /run/screen | grep -q "img.* munmap"'
        kill $load; tmux send q
        cat /run/screen
    """)
    assert "live, filtered" in screen
    assert HOSTILE_SHOWN[:15] in screen
