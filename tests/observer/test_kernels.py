# SPDX-License-Identifier: GPL-2.0
"""On each kernel, the counts agree with the kernel's own, and gaps are shown as gaps."""

import pytest
from machine import Guest
from observer.support import PREPARE, stat

pytestmark = pytest.mark.one_core

# Builtins only, so that little happens between these readings and the probes'.
COUNTERS = """
counters() {
    while read -r name rest; do [[ $name != TLB: ]] || echo "TLB $rest"; done </proc/interrupts
    echo "$(</proc/vmstat)"
}
"""
KERNELS = "release", pytest.param("debian-6.12", marks=pytest.mark.long), "debian-6.1"


@pytest.fixture(scope="module", params=KERNELS)
def kernel(request):
    return request.param


@pytest.fixture(scope="module")
def guest(kernel):
    with Guest(kernel, cpus=2) as guest:
        guest.run(PREPARE)
        if kernel == "release":
            guest.run("modprobe tlbhush")
        if kernel.startswith("debian"):
            guest.run("modprobe kvm_amd || modprobe kvm_intel")
        yield guest


@pytest.fixture(scope="module")
def measured(guest):
    """A sample, and the increase in the kernel's counters."""
    sample = stat(
        guest,
        f"""{COUNTERS}
        counters >/run/before
        load-pain jitter 2000
        PAIN_CPU=1 load-pain mprotect 2000
        load-pain mbind 30
        load-pain faults 50
        counters >/run/after
        """,
    )

    def read(path):
        rows = (line.split() for line in guest.out(f"cat {path}").splitlines())
        return {name: [int(n) for n in rest if n.isdigit()] for name, *rest in rows}

    before, after = read("/run/before"), read("/run/after")
    return sample, {k: [b - a for a, b in zip(before[k], after[k], strict=True)] for k in after}


def test_each_cpu_agrees_with_proc_interrupts(measured):
    sample, rise = measured
    shootdowns = sample["shootdowns"]
    print("probes", shootdowns["by_cpu"], "kernel", rise["TLB"])
    assert min(rise["TLB"]) > 300
    assert list(shootdowns["by_cpu"].values()) == pytest.approx(rise["TLB"], rel=0.01)
    assert shootdowns["total"] == pytest.approx(sum(rise["TLB"]), rel=0.01)
    # With two CPUs, what one receives the other sent.
    assert list(shootdowns["sent_by_cpu"].values()) == pytest.approx(rise["TLB"][::-1], rel=0.01)
    assert shootdowns["matrix"]["0"]["1"] == pytest.approx(rise["TLB"][1], rel=0.01)


def test_causes(measured):
    sample, _ = measured
    assert sample["cpus"]["1"]["received"]["munmap"] > 300
    assert sample["cpus"]["1"]["sent"]["mprotect"] > 300
    assert sample["shootdowns"]["by_cause"]["mbind"] > 10
    assert sample["shootdowns"]["by_cause"]["other"] < 0.05 * sample["shootdowns"]["total"]


def test_pages_and_faults_agree_with_proc_vmstat(measured):
    sample, rise = measured
    pages = sample["pages_migrated"]
    print("probes", pages["total"], "kernel", rise["pgmigrate_success"])
    assert pages["total"] == pytest.approx(rise["pgmigrate_success"][0], rel=0.01)
    assert pages["failed"] == pytest.approx(rise["pgmigrate_fail"][0], rel=0.01)
    routes = pages["routes"]["mbind"]
    assert routes["0"]["1"]["pages"] + routes["1"]["0"]["pages"] == pages["by_reason"]["mbind"]
    assert routes["0"]["1"]["pages"] == pytest.approx(15 * 16, abs=16)
    assert sample["faults"]["total"] == pytest.approx(rise["pgfault"][0], rel=0.01)


def test_what_is_missing_is_null(kernel, measured):
    sample, _ = measured
    missing = {
        "release": {"vcpu_flushes"},
        "debian-6.12": {"patch"},
        "debian-6.1": {"fault_locks", "patch"},
    }[kernel]
    assert set(sample["unavailable"]) == missing
    assert (sample["vcpu_flushes"] is None) == ("vcpu_flushes" in missing)
    assert (sample["faults"]["vma_lock"] is None) == ("fault_locks" in missing)
    assert (sample["policy"] is None) == ("patch" in missing)


def test_vcpu_flushes_are_a_figure_of_their_own(kernel, guest):
    if not kernel.startswith("debian"):
        assert "unavailable  flushes of KVM guests" in guest.out("tlbhush stat true")
        return
    sample = stat(guest, "load-pain kvm 40")
    assert sample["vcpu_flushes"]["by_cause"]["move_pages"] == pytest.approx(40, abs=1)
    assert sample["shootdowns"]["by_cause"]["move_pages"] < 20


def test_live_tracing_with_bpftool_alone(guest):
    lines = guest.out("""
        tlbhush-live >/run/live & live=$!
        until [[ -s /run/live ]]; do kill -0 $live; sleep 0.2; done
        until grep -q 'new?line? *munmap' /run/live; do
            kill -0 $live; load-pain jitter 50 $'new\\nline\\e' >/dev/null; sleep 0.5
        done
        kill $live; wait $live || :
        cat /run/live
    """).splitlines()
    assert any(line.split()[2:4] == ["new?line?", "munmap"] for line in lines)
    assert "tlbhush" not in guest.out("ls /sys/fs/bpf")
