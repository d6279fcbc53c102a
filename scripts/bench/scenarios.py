# SPDX-License-Identifier: GPL-2.0
"""What the benchmark runs. docs/performance.md gives the method."""

from dataclasses import replace

from runner import Scenario

MM = "/sys/kernel/mm"
LRU = f"{MM}/lru_gen/enabled"
THP = f"{MM}/transparent_hugepage/enabled"
BALANCING = "/proc/sys/kernel/numa_balancing"
SCANNER = "/sys/kernel/debug/sched/numa_balancing"
TIERING = {
    f"{MM}/numa/demotion_enabled": "1",
    BALANCING: "2",
    "/proc/sys/vm/watermark_scale_factor": "1000",
}
# Times mean something only with no more guest CPUs than the host has cores.
SOCKETS = "--topology sockets --cpus 2"
FEWER = "98.5% fewer interrupts"
STOCK_BATCH = "batch_pages=32"

DEFAULT_SET = [
    *("slide", "thp", "file", "swap", "compaction", "shuttle-read", "shuttle-write"),
    *("pull-home", "overhead", "overhead-patch", "redis"),
]

CGROUP = "/sys/fs/cgroup/tlbhush-bench"
CONFINED = f"bash -c 'echo $$ >{CGROUP}/cgroup.procs; exec \"$@\"' -"


def filled(load: str) -> str:
    """Starts the load, and returns once it has filled its memory."""
    return f"""
        {load} --ready "$job/ready" &
        until [ -e "$job/ready" ]; do kill -0 $!; sleep 0.1; done"""


def beside(load: str, action: str) -> str:
    return f"{filled(load)}\n{action}\nwait $!"


class Catalogue:
    """Every scenario, at its real size or at one too small to mean anything."""

    def __init__(self, tiny: bool = False) -> None:
        self.tiny = tiny

    def size(self, real: int, tiny: int) -> int:
        return tiny if self.tiny else real

    def access(self, mb: int, seconds: int, options: str, threads: int = 2) -> str:
        size = f"--mb {self.size(mb, 8)} --seconds {self.size(seconds, 0)}"
        return f"load-access {size} --threads {threads} {options}".rstrip()

    def tiered(
        self,
        name: str,
        options: str = "--writes 30",
        *,
        mb: int = 800,
        seconds: int = 60,
        lru: str = "y",
        fast: int = 320,
        cpus: int = 2,
    ) -> Scenario:
        guest = f"--topology tiered --fast {fast} --slow {9 * fast} --cpus {cpus}"
        load = self.access(mb, seconds, options, cpus)
        return Scenario(name, load, FEWER, guest, TIERING | {LRU: lru})

    def demo(self) -> Scenario:
        return replace(self.tiered("demo", seconds=40, cpus=4), target="96% fewer interrupts")

    def tiering(self) -> list[Scenario]:
        lookup = "--pattern lookup --writes"
        slide = self.tiered("slide")
        # QEMU enlarges its TLB only at a flush. These switches give both sides plenty.
        switching = """for cpu in $(seq 0 $(($(nproc) - 1))); do
                taskset -c $cpu tail -s 0.1 --pid $$ -f /dev/null &
            done"""
        return [
            slide,
            replace(
                slide, name="slide-switching", load=f"{switching}\n{slide.load}\nkill $(jobs -p)"
            ),
            *(self.tiered(f"slide-w{n}", f"--writes {n}") for n in (0, 50)),
            self.tiered("slide-classic", lru="n"),
            *(self.tiered(f"slide-1to{n}", mb=320 * n) for n in (4, 8)),
            self.tiered("lookup", f"{lookup} 30", lru="n"),
            *(self.tiered(f"lookup-w{n}", f"{lookup} {n}", lru="n") for n in (0, 50)),
            self.tiered("lookup-mglru", f"{lookup} 30"),
        ]

    def hard_cases(self) -> list[Scenario]:
        base = replace(
            self.tiered("", seconds=30), target="90% fewer from migration, reclaim and scanning"
        )
        return [
            replace(base, name="thp", settings=base.settings | {THP: "always"}),
            # Filling memory demotes pages too, so the count starts at the insmod.
            replace(
                base,
                name="late-insmod",
                prepare=filled(f'{base.load} >"$job/figures"') + '; echo $! >"$job/pid"',
                load="""load_policy; tail -s 0.1 --pid "$(<"$job/pid")" -f /dev/null
                    grep . "$job/figures" """,
            ),
            replace(base, name="fork-child", load=f"{base.load} --fork"),
            replace(base, name="madv-random", load=f"{base.load} --madv-random"),
            replace(base, name="munmap-loop", load=f"{base.load} --munmap-loop"),
        ]

    def reclaim(self) -> list[Scenario]:
        def confined(name: str, load: str, prepare: str, undo: str) -> Scenario:
            """In a cgroup that is too small for the load, over a RAM disk."""
            take = f"""
                [ -e /dev/ram0 ] || modprobe brd rd_size=524288
                cmp -sn 1048576 /dev/ram0 /dev/zero ||
                    {{ echo "bench: /dev/ram0 holds data" >&2; exit 2; }}
                touch "$job/disk-taken"
                echo +memory >/sys/fs/cgroup/cgroup.subtree_control
                mkdir {CGROUP}; echo {self.size(96, 6)}M >{CGROUP}/memory.max
                {prepare}"""
            release = f"""[ -e "$job/disk-taken" ] || exit 0
                {undo}; rmdir {CGROUP}
                dd if=/dev/zero of=/dev/ram0 bs=1M count=1 conv=fsync status=none"""
            guest = f"{SOCKETS} --append brd.rd_size=524288"
            settings = {BALANCING: "0"}
            return Scenario(name, f"{CONFINED} {load}", FEWER, guest, settings, take, release)

        weights = '--pattern stream --file "$job.disk/weights"'
        return [
            confined(
                "file",
                self.access(256, 10, weights),
                f"""mkdir "$job.disk"; mkfs.ext4 -q /dev/ram0; mount /dev/ram0 "$job.disk"
                {self.access(256, 0, weights)} >/dev/null
                umount "$job.disk"; mount /dev/ram0 "$job.disk" """,
                'umount "$job.disk"; rmdir "$job.disk"',
            ),
            confined(
                "swap",
                self.access(256, 10, "--hot 32 --slide 16 --writes 30"),
                "mkswap -q /dev/ram0; swapon -p 32767 /dev/ram0",
                "swapoff /dev/ram0",
            ),
        ]

    def migration(self) -> list[Scenario]:
        """One thread runs on the first CPU, and its pages are moved from the last."""
        mover = "taskset -c $(($(nproc) - 1))"
        # Without CAP_SYS_NICE libc stays put: QEMU takes seconds to move code that it has run.
        shuttle = f"""pid=$!; {mover} setpriv --bounding-set -sys_nice bash -c \\
            "while migratepages $pid 0 1 && migratepages $pid 1 0; do :; done 2>/dev/null" """
        compact = f"""{mover} tee /proc/sys/vm/compact_memory <<<1 >/dev/null
            awk '{{ n += $14 + 2 * $15 }} END {{ print "{{\\"free_huge_pages\\": " n "}}" }}' \\
                /proc/buddyinfo"""

        def moved(name: str, target: str, mb: int, options: str, action: str) -> Scenario:
            load = self.access(mb, 8, f"--pin --node 0 {options}", threads=1)
            settings = {
                BALANCING: "0",
                "/proc/sys/vm/compaction_proactiveness": "0",
                # A free frame on a per-CPU list hides a huge page from /proc/buddyinfo.
                "/proc/sys/vm/percpu_pagelist_high_fraction": "1000000",
            }
            return Scenario(name, beside(load, action), target, SOCKETS, settings)

        everywhere = "--pattern uniform"
        huge_pages = "85% fewer; as many huge pages"
        readers = "twice the accesses, or half the sleep"
        return [
            moved("compaction", huge_pages, 384, "--writes 50 --holes --hot 16", compact),
            moved("compaction-uniform", huge_pages, 384, f"{everywhere} -w 50 --holes", compact),
            moved("shuttle-read", readers, 64, f"{everywhere} --read-only", shuttle),
            moved("shuttle-write", "no more interrupts", 64, f"{everywhere} -w 50", shuttle),
            Scenario(
                "move-pages",
                f"load-mover read-only base {self.size(250, 25)} 1 4",
                "96% fewer interrupts",
                SOCKETS,
                {BALANCING: "0"},
            ),
        ]

    def balancing(self) -> list[Scenario]:
        def balanced(name: str, pattern: str, cpus: int) -> Scenario:
            load = self.access(256, 15, f"--writes 30 --node 1 --pin --pattern {pattern}")
            guest = f"--topology sockets --cpus {cpus}"
            return Scenario(name, load, "90% fewer; as local", guest, {BALANCING: "1"})

        return [
            # Both threads are on node 0, and the third CPU is idle.
            balanced("pull-home", "uniform", 3),
            balanced("shared", "uniform", 2),
            balanced("per-thread", "private", 2),
        ]

    def overhead(self) -> list[Scenario]:
        """With --icount, the guest's nanoseconds are instructions."""
        module = Scenario(
            "overhead",
            f"setarch -R /run/load-overhead {self.size(9, 1)}",
            "at most 2% more instructions",
            "--topology sockets --icount",
            # From memory, because waiting for a host file would count as time.
            prepare='cp "$(type -P load-overhead)" /run',
            clean="rm /run/load-overhead",
            probes=False,
        )
        patch = "at most 1% more instructions"
        return [module, replace(module, name="overhead-patch", target=patch, policy=None)]

    def redis(self) -> list[Scenario]:
        """redis-tools has the server under another name, and starts no service."""
        socket = "/run/tlbhush-bench.sock"
        keys = self.size(200000, 100)
        client = f"redis-benchmark -s {socket} -r {keys} -P 16 -c 4"
        scenario = Scenario(
            "redis",
            # The SETs fill the fast node. Gives the rate over both phases, and the worse p99.
            f"""{client} -t set,get -n {keys} -d 4000 --csv | awk -F'"' '
                NR > 1 {{ time += 1 / $4; if ($14 + 0 > p99) p99 = $14 + 0 }}
                END {{ print "{{\\"accesses_per_s\\": " 2 / time ", \\"p99_ms\\": " p99 "}}" }}'""",
            "fewer interrupts; throughput and p99 no worse",
            "--topology tiered --cpus 2",
            TIERING,
            f"""(exec -a redis-server redis-check-rdb --port 0 --unixsocket {socket} --save '' \\
                --daemonize yes --pidfile {socket}.pid --disable-thp no >/dev/null)
            until [ -S {socket} ]; do sleep 0.1; done""",
            f"redis-cli -s {socket} shutdown nosave",
        )
        return [scenario, replace(scenario, name="redis-thp", settings=TIERING | {THP: "always"})]

    def scaling(self) -> list[Scenario]:
        large = "--writes 30 --hot 640 --slide 60"
        return [
            *(self.tiered(f"slide-{n}cpus", cpus=n) for n in (4, 8, 16)),
            self.tiered("slide-10x", large, mb=8000, fast=3200, seconds=120),
        ]

    def mechanisms(self) -> list[Scenario]:
        off = f"elide=0 defer=0 lazy_remap=0 quiet_scan=0 {STOCK_BATCH}"
        alone = {
            "elide": "elide=1",
            "defer": "defer=1",
            "batch": "batch_pages=512",
            "lazy-remap": "lazy_remap=1",
            "scanner": "quiet_scan=1",
        }
        base = replace(self.tiered(""), target="")
        return [replace(base, name=f"only-{k}", policy=f"{off} {v}") for k, v in alone.items()]

    def published(self) -> list[Scenario]:
        """The experiments of the techniques' authors."""
        loads = {s.name: s for s in self.migration() + self.balancing()}
        faults = Scenario("", f"load-overhead {self.size(5, 1)} 2", "", SOCKETS)
        mainline = [
            ("batched_flush", loads["shuttle-write"], "published: 99.1% fewer"),
            ("delayed_remap", loads["pull-home"], "published: 98% fewer"),
            ("speculative_fault", faults, "published: twice the faults"),
        ]
        return [
            self.migrc(),
            *(
                replace(
                    load,
                    name=f"mainline-{switch}",
                    target=target,
                    baseline=f"enabled=0 {switch}=0",
                    policy="enabled=0",
                )
                for switch, load, target in mainline
            ),
        ]

    def migrc(self) -> Scenario:
        """Counts once the fast node holds only pages that were promoted to it."""
        base = self.tiered("migrc", "--node 1", seconds=3600, lru="n")
        return replace(
            base,
            target="91% fewer in demotion",
            settings=base.settings | {f"{SCANNER}/scan_period_max_ms": "1000"},
            prepare=f"""{base.load} >/dev/null & echo $! >"$job/pid"
                sleep {self.size(20, 0)}""",
            load=f"sleep {self.size(30, 0)}",
            clean='kill "$(<"$job/pid")" 2>/dev/null',
            policy=f"elide=0 {STOCK_BATCH}",
        )

    def all(self) -> dict[str, Scenario]:
        reads = self.tiered("demo-reads", "", seconds=40, cpus=4)
        scenarios = [
            *self.tiering(),
            *self.hard_cases(),
            *self.reclaim(),
            *self.migration(),
            *self.balancing(),
            *self.overhead(),
            *self.redis(),
            *self.scaling(),
            *self.mechanisms(),
            *self.published(),
            self.demo(),
            replace(reads, target=self.demo().target),
        ]
        # Attaching the probes would take longer than a tiny load.
        return {s.name: replace(s, probes=False) if self.tiny else s for s in scenarios}
