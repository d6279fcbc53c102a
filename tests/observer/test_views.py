# SPDX-License-Identifier: GPL-2.0
"""top in tmux and the report in Chromium, from made-up recordings of a large machine."""

import html
import json
import re

import pytest
from observer.support import BIN, eventually, render, run

pytestmark = pytest.mark.one_core

# As a recording from elsewhere might have it: not cleaned.
NAME = '\x1b[2J\n"</script><!--<script><img src=x>'


def header(cpus=256, **changes):
    fixed = {"type": "header", "format": "tlbhush", "version": 1, "host": NAME, "kernel": "6.12"}
    return fixed | {"cpus": cpus} | changes


def sample(second=1, cpus=256):
    """The last CPU interrupts each of the others, CPU n n+1 times."""
    row = {str(cpu): cpu + 1 for cpu in range(cpus - 1)}
    total = sum(row.values())
    process = {"pid": 42, "comm": NAME, "cgroup": "/db", "by_cause": {"demotion": total}}
    times = {"buckets": {"1024": total}, "count": total, "sum_ns": 1000 * total}
    return {
        "type": "sample",
        "time": 1.7e9 + second,
        "seconds": 1.0,
        "shootdowns": {
            "total": total,
            "by_cpu": row,
            "sent_by_cpu": {str(cpus - 1): total},
            "by_cause": {"demotion": total},
            "matrix": {str(cpus - 1): row},
            "wait": times,
            "handler": times,
        },
        "culprits": [process | {"shootdowns": total, "wait_ns": 5000}],
        "victims": [process | {"comm": "数据库", "shootdowns": total, "handler_ns": 7}],
        "culprit_cgroups": [{"cgroup": "/all-of-db", "shootdowns": total}],
    }


def lines(*objects):
    return "".join(json.dumps(line) + "\n" for line in objects)


GOOD = lines(header(), sample(1), sample(2), {"type": "end"})


@pytest.fixture
def report(tmp_path):
    def report(content, *options):
        (tmp_path / "in").write_bytes(content.encode(errors="surrogateescape"))
        return run(BIN / "tlbhush", "report", "in", *options, cwd=tmp_path)

    return report


@pytest.fixture
def top(tmp_path):
    def tmux(*words):
        return run("tmux", "-u", "-f", "/dev/null", "-S", tmp_path / "tmux", *words).stdout

    def screen(wanted, *words):
        """Runs a tmux command, and returns the screen once it shows what is wanted."""
        tmux(*words)
        return eventually(lambda: wanted in (text := tmux("capture-pane", "-p")) and text)

    (tmp_path / "in").write_text(GOOD)
    tmux(
        "new",
        "-d",
        "-x80",
        "-y24",
        f"unset LINES COLUMNS; {BIN}/tlbhush top -i 0.1 -I {tmp_path}/in; echo status $?; cat",
    )
    yield screen
    tmux("kill-server")


def test_top_fits_256_cpus_in_80_by_24(top):
    rows = top("end of recording", "refresh").splitlines()
    assert len(rows) == 24
    assert "shootdowns 32.6k/s  pages moved n/a" in rows[1]
    assert re.match(r" 255 +0 +32.6k demotion +32.6k +100%", rows[4])
    # Only the last group of CPUs sends, and most to the highest numbers.
    assert [bool(row[55:].strip()) for row in rows[5:13]] == 7 * [False] + [True]
    assert rows[12].endswith("@@@")
    assert "32 CPUs a row" in rows[13]
    assert any(r'42 \x1b[2J\x0a"</s  32.6k' in row for row in rows)
    assert any("42 数据库           32.6k" in row for row in rows)
    assert rows[-1].startswith("q quit")


def test_top_keys_and_resizing(top):
    top("1-10 of 256", "refresh")
    assert "  10      11       0" in top("11-20 of 256", "send", "s", "NPage")
    top("/all-of-db", "send", "g")
    top("Needs 80x16", "resize-window", "-x40", "-y10")
    top("8 CPUs a row", "resize-window", "-x200", "-y70")
    top("status 0", "send", "q")


def test_report_draws_everything_and_names_stay_text(report, tmp_path):
    assert report(GOOD).returncode == 0
    source = (tmp_path / "tlbhush.html").read_text()
    assert re.findall(r"https?://[^\"]*", source) == ["http://www.w3.org/2000/svg"]
    page = render(tmp_path / "tlbhush.html", tmp_path)
    assert "<b>65,280</b>shootdowns" in page
    assert "<b>unavailable</b>pages migrated" in page
    assert page.count("demotion: 32.6K/s") == 2
    assert "CPUs 252-255 to CPUs 0-3: 20<" in page
    assert "up to 1.02 µs: 65,280" in page
    assert "<td>flushes of KVM guests</td>" in page
    assert f"<td>{html.escape(NAME, quote=False)}</td>" in page
    assert "<img" not in page


def test_a_long_recording_makes_a_bounded_page(report, tmp_path):
    assert report(lines(header(4), *(sample(n, 4) for n in range(5000)))).returncode == 0
    source = (tmp_path / "tlbhush.html").read_text()
    timeline = json.loads(re.search(r"const data = (.*);\n", source)[1])["timeline"]
    assert 256 <= len(timeline) <= 512
    assert sum(point["by_cause"]["demotion"] for point in timeline) == 5000 * 6
    assert sum(point["seconds"] for point in timeline) == 5000


@pytest.mark.parametrize(
    ("content", "samples", "complete"),
    [
        (GOOD, 2, True),
        (GOOD.replace("\n", "\r\n\r\n"), 2, True),
        (lines(header(), {"type": "from the future"}, sample(), {"type": "end"}), 1, True),
        (GOOD[:-100], 1, False),
        (GOOD[:-100] + 50 * "\0", 1, False),
    ],
    ids=["whole", "crlf", "new type", "cut", "cut and padded"],
)
def test_readable_recordings(report, content, samples, complete):
    result = report(content, "--json")
    assert json.loads(result.stdout)["shootdowns"]["total"] == samples * 32640
    assert ("cut short" not in result.stderr) == complete


DAMAGED = {
    "is not a tlbhush recording": ["", "hello\n", '{"type": "header"}\n', "\udcff\0\n"],
    "format version 2": [lines(header(version=2), sample())],
    "number of CPUs": [lines(header(cpus=10**9), sample())],
    "before its first sample": [lines(header())],
    "line 2: not a JSON object": [
        lines(header()) + bad + "\n" for bad in ("{", "[1]", '{"type":"x"} x', 9999 * "[")
    ],
    "line 2: the shootdowns do not add up": [GOOD.replace('"total": 32640', '"total": 32641')],
    "line 2: the sample has no time": [lines(header(), sample() | {"seconds": "x"})],
    "line 2: the line is longer": [lines(header()) + (5 << 20) * "x"],
    "line 2: the line has too many": [lines(header(), 200000 * [{}])],
    "line 5: a second recording": [GOOD + GOOD],
}


@pytest.mark.parametrize("message", DAMAGED)
def test_damaged_recordings(report, tmp_path, message):
    for content in DAMAGED[message]:
        result = report(content)
        assert (result.returncode, result.stderr.count("\n")) == (1, 1)
        assert message in result.stderr
        assert not (tmp_path / "tlbhush.html").exists()


def test_an_oversized_recording(tmp_path):
    with open(tmp_path / "tlbhush.jsonl", "w") as sparse:
        sparse.truncate(2 << 30)
    assert "the limit is 1024 MB" in run(BIN / "tlbhush", "report", cwd=tmp_path).stderr


def test_report_keeps_its_input(report, tmp_path):
    assert "would overwrite" in report(GOOD, "-o", "./in").stderr
    assert (tmp_path / "in").read_text() == GOOD
