# SPDX-License-Identifier: GPL-2.0
import pytest
import scenarios
from policy import NO_BYSTANDERS, RAM_DISKS, PolicyGuest


@pytest.fixture(scope="session")
def debug():
    with scenarios.boot("debug") as guest:
        yield guest


@pytest.fixture(scope="session")
def release():
    with scenarios.boot("release") as guest:
        yield guest


@pytest.fixture(scope="session", params=[pytest.param("release", marks=pytest.mark.long), "debug"])
def either(request):
    """On release only the data can show a stale entry; on debug the checker can too."""
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="session")
def plain():
    """Default settings. CPUs 0 and 1 are on node 0, and CPU 2 on node 1."""
    with PolicyGuest("release", cpus=3, append=RAM_DISKS) as guest:
        guest.run(NO_BYSTANDERS)
        yield guest
