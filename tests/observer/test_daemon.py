# SPDX-License-Identifier: GPL-2.0
"""The daemon, and the commands that need the module, on a patched kernel with tiers."""

import json
import re

import pytest
from machine import Guest
from observer.support import (
    AWAIT,
    BUILD,
    HOSTILE,
    HOSTILE_SHOWN,
    PREPARE,
    PROMETHEUS,
    SHARE,
    eventually,
    json_lines,
    largest,
    run,
    stat,
    stat_and_rise,
)
from reference import documented, reference_section

pytestmark = pytest.mark.one_core

SOCKET = "/run/tlbhush/tlbhushd.sock"
ENABLED = "/sys/kernel/mm/tlbhush/enabled"
UNIT = (SHARE / "tlbhushd.service").read_text()
# Only the capabilities that systemd would leave it.
CAPABILITIES = re.search(r"CapabilityBoundingSet=(.*)", UNIT)[1].lower().replace("cap_", "+")
START = f"""{AWAIT}
setpriv --bounding-set -all,{CAPABILITIES.replace(" ", ",")} \
    tlbhushd --group daemon --interval 0.2 --threshold 0 & echo $! >/run/pid
await 'curl -sf localhost:9747/metrics'
"""


@pytest.fixture(scope="module")
def guest():
    with Guest("release", cpus=2, topology="tiered") as guest:
        guest.run(f"{PREPARE}\nmodprobe tlbhush\n{START}")
        yield guest


def scrape(guest):
    return guest.out("curl -sf localhost:9747/metrics") + "\n"


def metric(guest, series):
    found = re.search(rf"^tlbhush_{re.escape(series)} (\S+)$", scrape(guest), re.M)
    return float(found[1]) if found else None


def client(guest, script, before=""):
    """Runs Python in which connect() gives a new connection to the daemon, as a file."""
    return guest.run(
        f"""{before} python3 -S - <<'END'
import socket
def connect():
    connection = socket.socket(socket.AF_UNIX)
    connection.connect("{SOCKET}")
    return connection.makefile()
{script}
END""",
        check=False,
    )


def assert_counts(guest):
    series = 'shootdowns_total{cause="munmap"}'
    before = metric(guest, series)
    guest.run("load-pain jitter 100")
    eventually(lambda: metric(guest, series) > before + 10)


def test_demotion_inside_reclaim(guest):
    script = """
        echo 1 >/sys/kernel/mm/numa/demotion_enabled
        cd /sys/fs/cgroup; echo +memory >cgroup.subtree_control
        mkdir squeezed; cd squeezed; echo 0 >cgroup.procs
        load-pain squeeze 2
        echo 0 >/sys/kernel/mm/numa/demotion_enabled
    """
    guest.run("tlbhush policy off")
    sample, demoted = stat_and_rise(guest, "pgdemote_direct", script)
    guest.run("tlbhush policy on")
    assert largest(sample["shootdowns"]["by_cause"]) == "demotion"
    assert sample["culprits"][0]["comm"] == "squeeze"
    pages = sample["pages_migrated"]["routes"]["demotion"]["0"]["1"]["pages"]
    assert pages == pytest.approx(demoted, rel=0.05, abs=32)


def test_settling_is_a_cause_and_the_reference_has_every_key(guest):
    sample = stat(guest, "load-pain readonly 20")
    assert sample["shootdowns"]["by_cause"]["deferred"] > 0
    assert sample["policy"]["stats"]["deferred"] > 0
    assert {"elided", "settled"} < set(sample["policy"]["stats"])

    nested = "shootdowns", "pages_migrated", "faults", "policy", "dropped"
    keys = {f"{name}.{key}" for name in nested for key in sample[name]}
    assert keys | (set(sample) - set(nested)) == documented("Samples")
    assert set(sample["shootdowns"]["by_cause"]) == documented("Causes")
    assert {*sample["culprits"][0], *sample["victims"][0]} == documented("Rankings")


def test_keeps_no_capabilities_and_listens_on_loopback(guest):
    status = guest.out("cat /proc/$(</run/pid)/status")
    assert set(re.findall(r"^Cap\w+:\s+(\w+)", status, re.M)) == {16 * "0"}
    listening = guest.out("awk '$4 == \"0A\" { print $2 }' /proc/net/tcp")
    assert listening == f"0100007F:{9747:04X}"
    assert guest.out("curl -s -o /dev/null -w '%{http_code}' localhost:9747/") == "404"


def test_only_root_and_the_group_can_connect(guest):
    user = "setpriv --reuid nobody --clear-groups --regid"
    script = "print(connect().readline())"
    assert "PermissionError" in client(guest, script, f"cd /; {user} nogroup").stderr
    assert json.loads(client(guest, script, f"cd /; {user} daemon").stdout)["version"] == 1


def test_top_reads_the_daemon_for_its_group(guest):
    top = "setpriv --reuid nobody --clear-groups --regid daemon /run/tlbhush-copy top"
    screen = guest.out(f"""{AWAIT}
        cp build/bin/tlbhush /run/tlbhush-copy
        tmux new -d -x 80 -y 24 '{top}'
        await 'tmux capture-pane -p | tee /run/screen | grep -q CULPRIT'
        tmux send q; cat /run/screen
    """)
    assert "policy on" in screen


def test_many_clients_and_a_stuck_one(guest):
    script = """
import subprocess, time
stuck = connect()
load = subprocess.Popen(["load-pain", "jitter", "100000000"])
check = "curl -s localhost:9747/metrics | grep -q '^tlbhush_clients_dropped_total [1-9]'"
while subprocess.call(check, shell=True):
    time.sleep(0.5)
load.kill()
load.wait()
assert len(stuck.read()) > 10000
# The load's last events would leave a hundred readers, served in turn, too far behind.
with connect() as reader:
    for _ in range(2):
        next(line for line in reader if '"sample"' in line)
for reader in [connect() for _ in range(100)]:
    reader.readline()
    print(next(line for line in reader if '"sample"' in line), end="")
"""
    result = client(guest, script)
    assert result.returncode == 0, result.stderr
    assert [line["type"] for line in json_lines(result.stdout)] == 100 * ["sample"]
    eventually(lambda: metric(guest, "clients") == 0)


def test_pinned_maps_read_well(guest):
    guest.run("load-pain jitter 50 pinned")
    dump = json.loads(guest.out("bpftool map dump pinned /sys/fs/bpf/tlbhush/processes"))
    row = next(r for r in dump if r["key"]["comm"] == "pinned" and "MUNMAP" in r["key"]["cause"])
    assert row["value"]["counts"]["sent"] > 0
    assert '"munmap"' in guest.out("bpftool map dump pinned /sys/fs/bpf/tlbhush/cpus")


def test_the_manuals_bpftool_recipes(guest):
    recipes = re.findall(r"^    (.*)", reference_section("With bpftool", "observing"), re.M)
    script = "\n".join(recipes).replace("/usr/lib/tlbhush", str(BUILD))
    out = guest.out(f"load-pain jitter 300; {script}")
    assert re.search(r'^\["jitter","\w*MUNMAP\w*",\d+\]$', out, re.M)
    assert re.search(r'^  "munmap": \d+', out, re.M)


def test_metrics_are_valid_documented_and_bounded(guest):
    guest.run(f"load-pain jitter 50 {HOSTILE}")
    label = HOSTILE_SHOWN.replace("\\", "\\\\").replace('"', '\\"')
    eventually(lambda: metric(guest, f'culprit_shootdowns_total{{comm="{label}"}}'))
    guest.run("load-pain processes 300")
    eventually(lambda: metric(guest, 'culprit_shootdowns_total{comm="(other)"}'))

    text = scrape(guest)
    assert text.count("\ntlbhush_culprit_shootdowns_total{") == 65
    checked = run(PROMETHEUS / "promtool", "check", "metrics", input=text)
    assert (checked.returncode, checked.stderr) == (0, "")
    assert set(re.findall(r"^# TYPE (\w+)", text, re.M)) == documented("Metrics")
    rows = re.findall(r"^\| (`.*?) \|(.*?)\|", reference_section("Metrics"), re.M)
    for names, labels in rows:
        for name in re.findall(r"`(.*?)`", names):
            for series in re.findall(rf"^{name}\b.*", text, re.M):
                assert re.findall(r'[{,](\w+)="', series) == re.findall(r"\w+", labels), series
    assert set(re.findall(r'feature="(\w+)"', text)) == documented("Features")
    assert "\ntlbhush_vcpu_flushes_total" not in text


@pytest.mark.long
def test_prometheus_answers_every_query(guest):
    panels = json.loads((SHARE / "dashboard.json").read_text())["panels"]
    queries = [
        target["expr"].replace("$instance", ".*").replace("$__rate_interval", "5m")
        for panel in panels
        for target in panel["targets"]
    ]
    # An alert's expression, without its threshold.
    rules = re.findall(r"expr: >?(.*?) > [\d.]+\n", (SHARE / "alerts.yml").read_text(), re.S)
    queries += [" ".join(rule.split()) for rule in rules]
    assert len(rules) == 4
    config = {
        "scrape_configs": [
            {
                "job_name": "tlbhush",
                "scrape_interval": "1s",
                "static_configs": [{"targets": ["127.0.0.1:9747"]}],
            }
        ]
    }
    lines = "\n".join(queries)
    answers = guest.out(f"""{AWAIT}
echo '{json.dumps(config)}' >/run/prometheus.yml
{PROMETHEUS}/prometheus --config.file /run/prometheus.yml --storage.tsdb.path /run/tsdb \
    --web.listen-address 127.0.0.1:9090 2>/run/prometheus.log & server=$!
trap 'kill $server; wait $server; rm -r /run/tsdb' EXIT
ask() {{ curl -sf localhost:9090/api/v1/query --data-urlencode "query=$1"; echo; }}
await 'ask "sum_over_time(up[5m]) > 0" | grep -q value'
await 'load-pain move 30; ask "increase(tlbhush_pages_migrated_total[5m]) > 0" | grep -q move_pages'
await 'load-pain jitter 99; ask "increase(tlbhush_culprit_shootdowns_total[5m]) > 0" | grep -q jit'
while read -r query; do ask "$query"; done <<'END'
{lines}
END""")
    for query, answer in zip(queries, json_lines(answers), strict=True):
        assert any(series["value"][1] != "NaN" for series in answer["data"]["result"]), query


def test_survives_the_module_coming_and_going(guest):
    series = 'policy_events_total{event="deferred"}'
    deferred = "cat /sys/kernel/mm/tlbhush/stats/deferred"
    before = int(guest.out(f"load-pain readonly 20 >/dev/null; {deferred}"))
    eventually(lambda: metric(guest, series) == before)
    guest.run("rmmod tlbhush")
    eventually(lambda: metric(guest, "policy_loaded") == 0)
    assert metric(guest, "policy_enabled") is None
    guest.run("modprobe tlbhush; load-pain readonly 2")
    fresh = int(guest.out(deferred))
    assert fresh > 0
    eventually(lambda: metric(guest, series) == before + fresh)


def test_survives_cpu_hotplug(guest):
    before = metric(guest, "faults_total")
    guest.run("cd /sys/devices/system/cpu/cpu1; echo 0 >online; sleep 1; echo 1 >online")
    assert_counts(guest)
    assert before < metric(guest, "faults_total") < before + 100000


def test_restarts_after_kill_9_and_leaves_nothing(guest):
    assert "another tlbhushd" in guest.run("tlbhushd", check=False).stderr
    gone = "await '! grep -qs \"^State:.[RSD]\" /proc/$(</run/pid)/status'"
    guest.run(f"{AWAIT}kill -9 $(</run/pid); {gone}; {START}")
    assert_counts(guest)
    guest.run(f"{AWAIT}kill $(</run/pid); {gone}")
    assert guest.out("find /run/tlbhush /sys/fs/bpf -mindepth 1 -name 'tlbhush*'") == ""


def test_policy_sets_all_or_nothing(guest):
    def policy(words=""):
        return json.loads(guest.out(f"tlbhush policy --json {words}"))

    before = policy()
    changed = policy("$' Elide = OFF\\r' causes=Demotion,reclaim")
    assert changed == {"elide": 0, "causes": "demotion reclaim"}
    assert policy("batched_flush") == {"mainline/batched_flush": 1}
    for bad in (
        "batch_pages=-3",
        "batch_pages=on",
        "nonsense=1",
        "status=on",
        "../swap/vma_ra_enabled=0",
    ):
        result = guest.run(f"tlbhush policy elide=1 {bad}", check=False)
        assert result.returncode
        assert bad.split("=")[0] in result.stderr
        assert policy("elide") == {"elide": 0}
    guest.run(f"tlbhush policy elide=on 'causes={before['causes']}'")


def test_a_dry_run_shows_what_it_would_save(guest):
    text = guest.out("""
        tlbhush policy on dry_run=on; trap 'tlbhush policy dry_run=off' EXIT
        tlbhush stat -- load-pain readonly 20""")
    assert re.search(r"[1-9][\d,]*  would be deferred", text)


def test_compare(guest):
    def compare(rounds, script):
        guest.run(f"tlbhush compare -j -o /run/compare -r {rounds} -- sh -c '{script}'")
        return json.loads(guest.out("cat /run/compare"))

    guest.run("tlbhush policy off")
    result = compare(
        4, f"cat {ENABLED} >>/run/order; load-pain jitter $((300 - 299 * $(cat {ENABLED})))"
    )
    assert guest.out("cat /run/order").split() == list("01100110")
    assert result["verdict"]["shootdowns"] == "lower"
    assert set(result) == documented("Comparisons")

    result = compare(2, f"load-pain mbind $((2 + 60 * $(cat {ENABLED})))")
    assert (result["unlike_work"], result["verdict"]) == ("pages_migrated", None)
    assert guest.out(f"cat {ENABLED}") == "0"


@pytest.mark.parametrize(
    ("script", "status"),
    [("exit 3", 3), ("kill -INT $PPID; exec sleep 99", 130), ("kill -9 $PPID", 137)],
)
def test_compare_restores_the_switch(guest, script, status):
    result = guest.run(f"tlbhush policy on; tlbhush compare -- sh -c '{script}'; exit", check=False)
    assert result.returncode == status
    assert "shootdowns" not in result.stdout
    eventually(lambda: guest.out(f"cat {ENABLED}") == "1")
