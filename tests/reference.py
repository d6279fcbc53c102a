# SPDX-License-Identifier: GPL-2.0
"""Reads the manual, for the tests that hold it against the product."""

import re

from machine import TOP


def reference_section(heading, page="tools"):
    text = (TOP / f"docs/{page}.md").read_text()
    return re.search(rf"^#+ {re.escape(heading)}\n(.*?)(?=^#|\Z)", text, re.M | re.S)[1]


def documented(heading, page="tools"):
    """The names in the first column of the tables under a heading of the reference."""
    cells = re.findall(r"^\| (`.*?) \|", reference_section(heading, page), re.M)
    return {name for cell in cells for name in re.findall(r"`(.*?)`", cell)}
