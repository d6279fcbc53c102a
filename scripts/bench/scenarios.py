# SPDX-License-Identifier: GPL-2.0
"""What the benchmark runs. docs/performance.md gives the method."""

import re
from dataclasses import replace

from runner import Scenario

MM = "/sys/kernel/mm"
LRU = f"{MM}/lru_gen/enabled"
THP = f"{MM}/transparent_hugepage/enabled"
BALANCING = "/proc/sys/kernel/numa_balancing"
TIERING = {
    f"{MM}/numa/demotion_enabled": "1",
    BALANCING: "2",
    "/proc/sys/vm/watermark_scale_factor": "1000",
}
SOCKETS = "--topology sockets"
RAM_DISK = "--append brd.rd_size=524288"
FEWER = "98.5% fewer interrupts"

# A cgroup that is too small for the load.
CONFINE = """
echo +memory >/sys/fs/cgroup/cgroup.subtree_control
mkdir /sys/fs/cgroup/tlbhush-bench; echo 96M >/sys/fs/cgroup/tlbhush-bench/memory.max
"""
CONFINED = "bash -c 'echo $$ >/sys/fs/cgroup/tlbhush-bench/cgroup.procs; exec \"$@\"' -"
TAKE_DISK = """
[ -e /dev/ram0 ] || modprobe brd rd_size=524288
cmp -sn 1048576 /dev/ram0 /dev/zero || { echo "bench: /dev/ram0 holds data" >&2; exit 2; }
touch "$job/disk-taken"
"""


def release(undo: str) -> str:
    return f"""[ -e "$job/disk-taken" ] || exit 0
        {undo}; rmdir /sys/fs/cgroup/tlbhush-bench
        dd if=/dev/zero of=/dev/ram0 bs=1M count=1 conv=fsync status=none"""


def beside(load: str, action: str) -> str:
    """Runs the action once the load has filled its memory."""
    return f"""
        {load} --ready "$job/ready" &
        until [ -e "$job/ready" ]; do kill -0 $!; sleep 0.1; done
        {action}
        wait $!"""


def tiered(name: str, options: str, seconds: int, lru: str = "y", fast: int = 320) -> Scenario:
    return Scenario(
        name,
        f"load-access {options} --seconds {seconds}",
        FEWER,
        f"--topology tiered --fast {fast} --slow {8 * fast}",
        TIERING | {LRU: lru},
    )


DEMO = tiered("demo", "--mb 800 --threads 4 --writes 30", 40)


def tiering(seconds: int) -> list[Scenario]:
    base = tiered("", "--mb 800 --writes 30", seconds // 3)
    base = replace(base, target="90% fewer from migration, reclaim and scanning")
    return [
        tiered("slide", "--mb 800 --writes 30", seconds),
        tiered("lookup", "--mb 800 --writes 30 --pattern lookup", seconds, lru="n"),
        replace(base, name="thp", settings=base.settings | {THP: "always"}),
        replace(base, name="late-insmod", load=beside(base.load, "load_policy")),
        replace(base, name="fork-child", load=f"{base.load} --fork"),
        replace(base, name="madv-random", load=f"{base.load} --madv-random"),
        replace(base, name="munmap-loop", load=f"{base.load} --munmap-loop"),
    ]


def reclaim(seconds: int) -> list[Scenario]:
    read_file = 'load-access --mb 256 --pattern stream --file "$job.disk/weights"'
    return [
        Scenario(
            "file",
            f"{CONFINED} {read_file} --seconds {seconds}",
            FEWER,
            f"{SOCKETS} {RAM_DISK}",
            {BALANCING: "0"},
            f"""{TAKE_DISK}{CONFINE}
            mkdir "$job.disk"; mkfs.ext4 -q /dev/ram0; mount /dev/ram0 "$job.disk"
            {read_file} --seconds 0 >/dev/null; echo 1 >/proc/sys/vm/drop_caches""",
            release('umount "$job.disk"; rmdir "$job.disk"'),
        ),
        Scenario(
            "swap",
            f"{CONFINED} load-access --mb 256 --hot 32 --slide 16 --writes 30 --seconds {seconds}",
            FEWER,
            f"{SOCKETS} {RAM_DISK}",
            {BALANCING: "0"},
            f"""{TAKE_DISK}{CONFINE}
            mkswap -q /dev/ram0; swapon -p 32767 /dev/ram0""",
            release("swapoff /dev/ram0"),
        ),
    ]


def migration(seconds: int) -> list[Scenario]:
    uniform = f"load-access --pattern uniform --seconds {seconds}"
    shuttle = "while migratepages $! 0 1 && migratepages $! 1 0; do :; done 2>/dev/null"
    sockets = Scenario("", "", guest=SOCKETS, settings={BALANCING: "0"})
    balanced = replace(sockets, settings={BALANCING: "1"}, target="90% fewer; as local")
    return [
        replace(
            sockets,
            name="compaction",
            target="85% fewer; as many huge pages",
            load=beside(
                f"{uniform} --mb 256 --writes 50 --holes",
                """echo 1 >/proc/sys/vm/compact_memory
                awk '{ n += $14 + 2 * $15 } END { print "{\\"huge_pages\\": " n "}" }' \\
                    /proc/buddyinfo""",
            ),
        ),
        replace(
            sockets,
            name="shuttle-read",
            target="twice the accesses, or half the sleep",
            load=beside(f"{uniform} --mb 64 --threads 3 --read-only", shuttle),
        ),
        replace(
            sockets,
            name="shuttle-write",
            target="no more interrupts",
            load=beside(f"{uniform} --mb 64 --threads 3 --writes 50", shuttle),
        ),
        replace(
            sockets,
            name="move-pages",
            target="96% fewer interrupts",
            load=f"load-mover read-only base {25 * seconds} 1 4",
        ),
        replace(balanced, name="pull-home", load=f"{uniform} -m 256 -t 2 -w 30 --node 1 --pin"),
        replace(balanced, name="shared", load=f"{uniform} -m 256 -w 30 --node 1 --pin"),
        replace(
            balanced,
            name="per-thread",
            load=f"{uniform} -m 256 -w 30 --node 1 --pin --pattern private",
        ),
    ]


def overhead(rounds: int) -> list[Scenario]:
    """With --icount, the guest's nanoseconds are instructions."""
    target = "at most 1% more instructions with the patch, 2% with the module"
    # From memory, because waiting for a host file would count as time.
    prepare = """cp "$(type -P load-overhead)" /run
        ! grep -q virtme /proc/cmdline ||
            touch /etc/ld.so.cache /usr/lib/x86_64-linux-gnu/{ld-linux-x86-64,libc}.so.?"""
    load, guest = f"/run/load-overhead {rounds}", f"{SOCKETS} --icount"
    return [
        Scenario("overhead", load, target, guest, prepare=prepare, clean="rm /run/load-overhead")
    ]


def redis(seconds: int) -> list[Scenario]:
    """redis-tools has the server under another name, and unlike redis-server starts no service."""
    socket = "/run/tlbhush-bench.sock"
    scenario = Scenario(
        "redis",
        f"""redis-benchmark -s {socket} -t get -r 150000 -P 16 -n {2000 * seconds**2} --csv |
            awk -F'"' 'NR == 2 {{ printf "{{\\"accesses_per_s\\": %s, ", $4
                                  print "\\"p99_ms\\": " $14 "}}" }}'""",
        "fewer interrupts; throughput and p99 no worse",
        settings=TIERING,
        prepare=f"""
            (exec -a redis-server redis-check-rdb --port 0 --unixsocket {socket} --save '' \\
                --daemonize yes --pidfile {socket}.pid --disable-thp no >/dev/null)
            until [ -S {socket} ]; do sleep 0.1; done
            redis-benchmark -s {socket} -t set -r 150000 -P 16 -n {2000 * seconds**2} -d 4000 \\
                >/dev/null""",
        clean=f"redis-cli -s {socket} shutdown nosave",
    )
    return [scenario, replace(scenario, name="redis-thp", settings=TIERING | {THP: "always"})]


def shrink(script: str) -> str:
    return re.sub(r"(--mb|-m) (\d+)", lambda size: f"--mb {int(size[2]) // 16}", script)


def default(tiny: bool) -> list[Scenario]:
    long, short = (3, 1) if tiny else (60, 10)
    rows = tiering(long) + reclaim(short) + migration(short) + overhead(short) + redis(short)
    if tiny:
        return [replace(s, load=shrink(s.load), prepare=shrink(s.prepare)) for s in rows]
    return rows


def migrc() -> Scenario:
    """Counts once demotion is past the pages that began on the fast node, unpromoted."""

    def demote_more(pages: int) -> str:
        return f"""
        demoted() {{ sed -n 's/^pgdemote_kswapd //p' /proc/vmstat; }}
        goal=$(($(demoted) + {pages}))
        while (($(demoted) < goal)); do
            kill -0 "$(<"$job/pid")"; sleep 1
        done"""

    start = 'load-access --mb 800 --node 1 --seconds 3600 >/dev/null & echo $! >"$job/pid"'
    return Scenario(
        "migrc",
        demote_more(6000),
        "91% fewer in demotion",
        "--topology tiered --fast 224 --slow 4096",
        TIERING | {LRU: "n"},
        start + demote_more(4000),
        'kill "$(<"$job/pid")"',
        "elide=0 batch_pages=32",
    )


def variations() -> list[Scenario]:
    """One factor at a time, from the sliding load."""
    slide = "--mb 800 --writes 30"
    base = tiered("", slide, 60)
    off = "elide=0 defer=0 lazy_remap=0 quiet_scan=0 batch_pages=32"
    alone = {
        "elide": "elide=1",
        "defer": "defer=1",
        "batch": "batch_pages=512",
        "lazy-remap": "lazy_remap=1",
        "scanner": "quiet_scan=1",
    }
    moves = {s.name: s for s in migration(10)}
    return [
        DEMO,
        tiered("demo-reads", "--mb 800", 40),
        replace(DEMO, name="demo-elide", policy=f"{off} elide=1", target="95% fewer in demotion"),
        migrc(),
        *(tiered(f"slide-w{n}", f"--mb 800 --writes {n}", 60) for n in (0, 50)),
        *(tiered(f"lookup-w{n}", f"--mb 800 -w {n} -p lookup", 60, lru="n") for n in (0, 50)),
        tiered("slide-classic", slide, 60, lru="n"),
        tiered("lookup-mglru", f"{slide} --pattern lookup", 60),
        *(tiered(f"slide-1to{n}", f"--mb {320 * n} --writes 30", 60) for n in (4, 8)),
        tiered("slide-10x", "--mb 8000 --hot 640 --slide 60 --writes 30", 180, fast=3200),
        *(
            replace(
                base,
                name=f"slide-{n}cpus",
                load=f"{base.load} --threads {n}",
                guest=f"{base.guest} --cpus {n}",
            )
            for n in (2, 8, 16)
        ),
        *(
            replace(base, name=f"only-{k}", policy=f"{off} {v}", target="")
            for k, v in alone.items()
        ),
        *(
            replace(load, name=f"mainline-{k}", baseline=f"enabled=0 {k}=0", policy="enabled=0")
            for k, load in [
                ("batched_flush", replace(moves["shuttle-write"], target="-99.1% published")),
                ("delayed_remap", replace(moves["pull-home"], target="-98% published")),
                ("speculative_fault", Scenario("", "load-overhead 10 4", guest=SOCKETS)),
            ]
        ),
    ]
