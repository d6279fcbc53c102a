# SPDX-License-Identifier: GPL-2.0
import pytest
from safety.guests import TortureGuest


@pytest.fixture(scope="package")
def sockets():
    with TortureGuest(topology="sockets") as guest:
        yield guest


@pytest.fixture(scope="package")
def tiered():
    with TortureGuest(topology="tiered") as guest:
        yield guest


@pytest.fixture(scope="package")
def unchecked():
    """Without the kernel's checker, so that only the selftest can notice anything."""
    with TortureGuest("release") as guest:
        yield guest
