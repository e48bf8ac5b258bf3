"""The driver's half of the protocol in docs/writing-a-client.md, for drivers in Python."""

import asyncio
import inspect
import json
import os
import sys
from collections.abc import Callable, Mapping


class Run:
    """What a scenario is given."""

    def __init__(self) -> None:
        self.endpoint = os.environ["DEBUGSPEC_URL"]
        self.socket = os.environ["DEBUGSPEC_SOCKET"]
        self.origin = os.environ["DEBUGSPEC_ORIGIN"]
        self.program = os.environ["DEBUGSPEC_PROGRAM"]
        self.executable = os.environ["DEBUGSPEC_EXECUTABLE"]
        self.tmp = os.environ["DEBUGSPEC_TMP"]

    async def step(self, name: str) -> None:
        """Starts the next step. The client's own tasks go on meanwhile."""
        await asyncio.to_thread(self.step_sync, name)

    def step_sync(self, name: str) -> None:
        """The same, for a scenario that is no coroutine."""
        _report({"step": name})
        if not sys.stdin.readline():
            os._exit(1)


def check(what: str, actual: object, expected: object) -> None:
    if actual != expected:
        raise AssertionError(f"{what}: expected {expected!r}, got {actual!r}")


def drive(scenarios: Mapping[str, Callable[[Run], object]]) -> None:
    """Runs the scenario that the recorder asks for, and reports how it ends."""
    loop = asyncio.new_event_loop()
    try:
        started = scenarios[os.environ["DEBUGSPEC_SCENARIO"]](Run())
        # Not asyncio.run, which would first wait for the tasks that a broken client leaves behind.
        if inspect.isawaitable(started):
            loop.run_until_complete(started)
    except Exception as error:  # noqa: BLE001
        _report({"failed": f"{type(error).__name__}: {error}"})
    else:
        _report({"done": {}})


def _report(line: Mapping[str, object]) -> None:
    print(json.dumps(line), flush=True)
