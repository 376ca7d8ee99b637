"""What the service benchmarks share."""

import asyncio
import json
import time

import numpy as np
import psutil

HIDDEN_DIRECTIONS = 5
STRATEGIES = 10


class Generator:
    """A stand-in whose labels cost nothing to make, and depend on a few directions of z."""

    def __init__(self, dim, seed=0):
        self.dim, self.rng = dim, np.random.default_rng(seed)
        hidden = self.rng.normal(size=(dim, HIDDEN_DIRECTIONS)) / np.sqrt(dim)
        self._scores = hidden @ self.rng.normal(size=(HIDDEN_DIRECTIONS, STRATEGIES))
        self._skew = -0.7 * np.arange(STRATEGIES)

    def routers(self, *count):
        shape = (*count, self.dim)
        mu, logvar = 0.2 * self.rng.standard_normal((2, *shape), dtype=np.float32)
        return {"mu": mu, "logvar": logvar}

    def labels(self, z):
        return (z @ self._scores + self._skew).argmax(axis=-1)


def step(study, generator, prompts, n, **options):
    """Draw and label one training step, and give the seconds that the two calls took."""
    routers = generator.routers(len(prompts))
    drawing, draw = timed(study.next, prompts, n=n, **routers, **options)
    return drawing + timed(study.label, draw, generator.labels(draw.z))[0]


def names(first, count):
    return [f"prompt {i}" for i in range(first, first + count)]


def timed(call, *args, **kwargs):
    started = time.perf_counter()
    result = call(*args, **kwargs)
    return time.perf_counter() - started, result


def cpu_seconds(process):
    return sum(psutil.Process(process.pid).cpu_times()[:2])


def flood(port, paths, body, each):
    """POST over one connection a path, `each` times. Raw sockets keep this side's cost small."""
    content = json.dumps(body).encode()

    async def caller(path):
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        head = f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
        request = f"{head}Content-Length: {len(content)}\r\n\r\n".encode() + content
        for _ in range(each):
            writer.write(request)
            reply = (await reader.readuntil(b"\r\n\r\n")).lower()
            assert reply.startswith(b"http/1.1 200"), reply
            await reader.readexactly(int(reply.split(b"content-length:")[1].split()[0]))
        writer.close()

    async def everyone():
        await asyncio.wait_for(asyncio.gather(*map(caller, paths)), 120)

    asyncio.run(everyone())


def table(header, rows):
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
    print()
