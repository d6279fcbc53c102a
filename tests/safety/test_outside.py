# SPDX-License-Identifier: GPL-2.0
"""A slice of the tests that others wrote, on the debug kernel with the module on."""

import pytest
from safety import others


@pytest.fixture(scope="module")
def guest(sockets):
    sockets.load()
    yield sockets
    assert sockets.get("status") == "on"
    assert sockets.stats()["elided"]


@pytest.mark.parametrize("command", others.commands(["short"]))
def test_passes(guest, command):
    passed, output = others.run(guest, command)
    assert passed.pop(others.EXIT, 0), output
    assert passed, output
