"""The code runner's child. Reads [program, tests] pairs as JSON, and prints which passed.

Each program runs in a fork of its own, under limits set by the kernel and by an audit hook.
"""

import builtins
import json
import os
import resource
import signal
import sys

MODULES = ("collections", "functools", "heapq", "itertools", "math", "operator", "re", "string")
CPU_SECONDS, WALL_SECONDS, MEMORY_BYTES = 0.05, 5, 256 << 20
HARMLESS_EVENTS = frozenset({"compile", "exec", "builtins.id"})
PASSED = 77  # an exit status that no crash gives


def refuse(event: str, _: object) -> None:
    if event not in HARMLESS_EVENTS:
        raise PermissionError(event)


def import_listed(name: str, *details: object) -> object:
    if name not in MODULES:
        raise ImportError(name)
    return __import__(name, *details)


def confine() -> None:
    os.closerange(0, 3)
    sys.stdout = None  # so that `print` does nothing
    # With no descriptor to be had, no file or socket can be opened.
    for limit in (resource.RLIMIT_NOFILE, resource.RLIMIT_FSIZE, resource.RLIMIT_CORE):
        resource.setrlimit(limit, (0, 0))
    resource.setrlimit(resource.RLIMIT_CPU, (1, 1))
    if sys.platform == "linux":  # macOS refuses this limit
        resource.setrlimit(resource.RLIMIT_AS, (MEMORY_BYTES, MEMORY_BYTES))
    signal.setitimer(signal.ITIMER_PROF, CPU_SECONDS)
    signal.alarm(WALL_SECONDS)
    sys.addaudithook(refuse)


def passes(program: str, tests: list[str]) -> bool:
    if child := os.fork():
        return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == PASSED
    status = 1
    try:
        confine()
        # The model writes only a body, so it gets the imports that a file would have had.
        names = {name: sys.modules[name] for name in MODULES}
        names["reduce"] = sys.modules["functools"].reduce
        names["__builtins__"] = vars(builtins) | {"__import__": import_listed}
        exec(program, names)
        if all(eval(test, names) for test in tests):
            status = PASSED
    finally:
        os._exit(status)


if __name__ == "__main__":
    for module in MODULES:
        __import__(module)
    print(json.dumps([passes(*job) for job in json.load(sys.stdin)]))
