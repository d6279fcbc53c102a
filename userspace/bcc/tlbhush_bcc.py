# SPDX-License-Identifier: GPL-2.0
"""What the bcc tools share: options, loading, the run's length and clean text."""

import argparse
import os
import signal
import sys
import time
from collections.abc import Iterator
from typing import Any


def bounded(text: str, low: int, high: int) -> int:
    if not text.strip().isdecimal() or not low <= int(text) <= high:
        raise argparse.ArgumentTypeError(f"takes a whole number from {low} to {high}, not {text!r}")
    return int(text)


def make_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "-p", "--pid", type=lambda text: bounded(text, 1, 1 << 22), help="only this process"
    )
    parser.add_argument(
        "-d",
        "--duration",
        type=lambda text: bounded(text, 1, 365 * 86400),
        metavar="SECONDS",
        help="stop after this long, not at Ctrl-C",
    )
    return parser


def load(source: str, **defines: int) -> Any:
    """Compiles and attaches. Each keyword becomes a macro."""
    name = os.path.basename(sys.argv[0])
    if os.geteuid():
        sys.exit(f"{name}: not allowed to load BPF probes: run as root (sudo)")
    try:
        from bcc import BPF  # type: ignore[import-not-found, import-untyped, unused-ignore]
    except ImportError:
        sys.exit(f"{name}: bcc is missing: install python3-bpfcc")
    flags = [f"-D{macro}={value}" for macro, value in defines.items()]
    try:
        return BPF(text=source, cflags=["-w", *flags])
    except Exception as error:  # bcc raises nothing narrower
        sys.exit(f"{name}: {error}: bcc needs kprobes, and the running kernel's headers")


def running(duration: int | None) -> Iterator[None]:
    """Yields until the time is up or a signal asks to stop, and then once more."""
    stops: list[int] = []
    for number in signal.SIGINT, signal.SIGTERM:
        signal.signal(number, lambda received, _: stops.append(received))
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    end = time.monotonic() + (duration or float("inf"))
    print("Tracing. Ctrl-C stops.", file=sys.stderr, flush=True)
    while not stops and time.monotonic() < end:
        yield
    yield


def clean(name: bytes, also: str = "") -> str:
    r"""Bytes that are not visible text, and the characters in `also`, become \xNN."""
    return "".join(
        character
        if character.isprintable() and character not in also
        else "".join(f"\\x{byte:02x}" for byte in character.encode(errors="surrogateescape"))
        for character in name.decode(errors="surrogateescape")
    )
