# SPDX-License-Identifier: GPL-2.0
import re
import shlex

import pytest
from machine import TOP
from policy import SYSFS, PolicyGuest
from reference import reference_section

pytestmark = pytest.mark.one_core

ALL = f"cd {SYSFS}; grep -r . --exclude-dir=stats | sort"


@pytest.fixture(scope="module")
def loaded(plain):
    plain.load()
    yield plain
    plain.unload()


def write(guest, name, text):
    """In one write(), as a program would."""
    return guest.run(f"printf %s {shlex.quote(text)} | dd of={SYSFS}/{name} bs=4k", check=False)


def test_the_reference_lists_every_file_and_its_default(loaded):
    rows = re.findall(r"^\| `([a-z_/]+)` \|([^|]*)\|", (TOP / "docs/sysfs.md").read_text(), re.M)
    files = loaded.out(f"cd {SYSFS}; find * -type f").split()
    assert sorted(name for name, _ in rows) == sorted(files)
    values = dict(line.split(":", 1) for line in loaded.out(ALL).splitlines())
    numeric = {name: default.strip() for name, default in rows if default.strip().isdigit()}
    assert len(numeric) > 10
    assert numeric == {name: values[name] for name in numeric}


def test_the_reference_lists_every_cause_and_tracepoint(loaded):
    causes = re.search(r"The causes are (.*?)\n\n", reference_section("Settings", "sysfs"), re.S)[1]
    assert re.findall(r"`(\w+)`", causes) == loaded.get("causes").split()
    rows = re.findall(r"^\| (\w+):(\w+) \|(.*?)\|", reference_section("Tracepoints", "sysfs"), re.M)
    events = "/sys/kernel/tracing/events"
    ours = loaded.out(f"cd {events}/tlbhush; echo tlbhush_*").split()
    assert sorted(event for _, event, _ in rows) == ["mm_numa_hint_fault", *ours]
    for system, event, fields in rows:
        real = re.findall(
            r" (?!common_)(\w+);", loaded.out(f"cat {events}/{system}/{event}/format")
        )
        assert real == re.findall(r"\w+", fields)


def test_each_setting_is_a_module_parameter(loaded):
    settings = loaded.out(f"find {SYSFS} -type f -perm -200 -printf '%f '").split()
    parameters = re.findall(r"^\w+", loaded.out("modinfo -F parm tlbhush"), re.M)
    assert sorted(parameters) == sorted(settings)


@pytest.mark.parametrize(
    ("name", "text", "shown"),
    [
        ("elide", "0", "0"),
        ("elide", " ON\r\n", "1"),
        ("defer", "False\n", "0"),
        ("defer", "y", "1"),
        ("batch_pages", " 064 \r\n", "64"),
        ("batch_pages", "512", "512"),
        ("causes", "Reclaim, demotion\r\nreclaim", "demotion reclaim"),
        ("causes", "NONE\n", "none"),
    ],
)
def test_input_as_people_type_it(loaded, name, text, shown):
    assert write(loaded, name, text).returncode == 0
    assert loaded.get(name) == shown


@pytest.mark.parametrize(
    ("name", "texts"),
    [
        ("enabled", ["2", "10", "nonsense", "-1", "\n"]),
        ("batch_pages", ["0", "513", "-1", "32x", "1 2", "4294967328"]),
        ("defer_pages", ["0", "1000000"]),
        ("delay_ms", ["10001"]),
        ("stall_ms", ["101"]),
        ("causes", ["demotion munmap", ",", "none reclaim"]),
        ("mainline/batched_flush", ["maybe"]),
    ],
)
def test_a_bad_value_is_refused_and_changes_nothing(loaded, name, texts):
    before = loaded.out(ALL)
    for text in texts:
        assert "Invalid argument" in write(loaded, name, text).stderr, text
    assert loaded.out(ALL) == before


def test_what_is_read_can_be_written_back(loaded):
    loaded.set("causes", "all")
    before = loaded.out(ALL)
    loaded.run(f"for f in $(find {SYSFS} -type f -perm -200); do echo $(<$f) >$f; done")
    assert loaded.out(ALL) == before


def test_only_root_writes(loaded):
    nobody = "setpriv --reuid=65534 --clear-groups"
    assert loaded.out(f"{nobody} find {SYSFS} -type f -writable") == ""
    assert loaded.out(f"{nobody} cat {SYSFS}/status") == "on"


def test_parameters_set_the_same_things(plain):
    plain.unload()
    plain.run("insmod tlbhush.ko enabled=0 causes=mbind,demotion batched_flush=0")
    names = ["status", "causes", "mainline/batched_flush"]
    assert [plain.get(name) for name in names] == ["off", "demotion mbind", "0"]
    plain.unload()
    assert plain.run("modprobe tlbhush batch_pages=513", check=False).returncode != 0
    plain.run(f"[ ! -e {SYSFS} ]")


def test_the_command_line_turns_everything_off():
    with PolicyGuest(cpus=1, append="tlbhush=off") as guest:
        guest.load("speculative_fault=0")
        assert guest.get("status").startswith("disabled: tlbhush=off")
        assert "tlbhush=off" in guest.run("tlbhush compare true", check=False).stderr
        assert "not permitted" in write(guest, "enabled", "1").stderr
        assert (guest.get("enabled"), guest.get("mainline/speculative_fault")) == ("0", "1")
