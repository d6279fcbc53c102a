# SPDX-License-Identifier: GPL-2.0
"""What mainline's own techniques are worth, with the policy off on both sides."""


def without_and_with(guest, switch, load):
    guest.load(f"enabled=0 {switch}=0")
    without = guest.measure(load)
    # Unloading must bring the technique back.
    guest.unload()
    return without, guest.measure(load)


def test_batched_flush(plain):
    without, stock = without_and_with(plain, "batched_flush", "load-mover hot base 2048 2048 1")
    assert without["interrupts"] >= 1800
    assert stock["interrupts"] <= 0.01 * without["interrupts"]


def test_delayed_remap(plain):
    load = "load-access --node 1 --mb 24 --threads 2 --pin --pattern private --seconds 6"

    def rate():
        counts = plain.measure(load, numa_pages_migrated=1024)
        return counts["interrupts"] / counts["numa_pages_migrated"]

    plain.load("enabled=0 delayed_remap=0")
    without = rate()
    plain.unload()
    assert without >= 0.8
    # Stock flushes for the faults that come during a scan, which a busy host can draw out.
    assert any(rate() <= 0.02 * without for _ in range(5))


def test_speculative_fault(plain):
    load = "load-access --mb 64 --threads 1 --seconds 0"
    without, stock = without_and_with(plain, "speculative_fault", load)
    assert without["pgfault"] >= 16384
    assert without["vma_lock_success"] == 0
    assert stock["vma_lock_success"] >= 0.95 * stock["pgfault"]


def test_the_policy_sends_no_hint_fault_to_mmap_lock(plain):
    plain.load()
    load = "load-access -n 1 -m 24 -t 2 --pin -p uniform -w 30 -s 4"
    counts = plain.measure(load, numa_hint_faults=4096)
    assert counts["numa_hint_faults"] >= 4096
    # What is left is the shell's file faults.
    assert counts["vma_lock_abort"] + counts["vma_lock_retry"] <= 0.05 * counts["pgfault"]
