# SPDX-License-Identifier: GPL-2.0
"""A running guest that tests on the host send shell commands to."""

import base64
import select
import subprocess
import tempfile
from pathlib import Path

TOP = Path(__file__).resolve().parent.parent


class GuestDied(Exception):
    pass


class Guest:
    def __init__(self, kernel="release", **options):
        """Options are those of scripts/vm: cpus=2 is --cpus 2. A list repeats its option."""
        argv = [TOP / "scripts/vm", "--no-build", "--kernel", kernel, "--timeout", "0"]
        for name, values in options.items():
            for value in values if isinstance(values, list) else [values]:
                argv += [f"--{name}"] if value is True else [f"--{name}", str(value)]
        self.log = tempfile.TemporaryFile("w+", errors="replace")  # noqa: SIM115
        self.vm = subprocess.Popen(
            [*argv, "--", "tests/serve"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self.log,
            text=True,
        )
        self._reply(300)

    def _reply(self, timeout):
        ready = select.select([self.vm.stdout], [], [], timeout)[0]
        line = self.vm.stdout.readline() if ready else ""
        if not line:
            if not ready:
                self.vm.terminate()
            raise GuestDied(self._ending() if ready else f"hung; {self._ending()}")
        return line.rstrip("\n").split(" ")

    def _ending(self):
        status = self.vm.wait()
        self.log.seek(0)
        return f"scripts/vm exited with {status}:\n{self.log.read()}"

    def run(self, script, check=True, timeout=300):
        """Runs a bash script (-e, pipefail) as root in the checkout."""
        if self.vm.poll() is not None:
            raise GuestDied(self._ending())
        print(timeout, base64.b64encode(script.encode()).decode(), file=self.vm.stdin, flush=True)
        status, *streams = self._reply(timeout + 60)
        out, err = (base64.b64decode(s).decode(errors="surrogateescape") for s in streams)
        assert not (check and int(status)), f"{script}\nexited with {status}:\n{out}{err}"
        return subprocess.CompletedProcess(script, int(status), out, err)

    def out(self, script, **options):
        return self.run(script, **options).stdout.strip()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        """Powers off, and fails if the kernel complained at any time."""
        if self.vm.poll() is None:
            print("quit", file=self.vm.stdin, flush=True)
        if self.vm.wait(120):
            raise GuestDied(self._ending())
