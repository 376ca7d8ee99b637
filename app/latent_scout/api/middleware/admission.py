"""Back-pressure: a worker takes on only so many requests, and only so many bytes of bodies."""

import asyncio

from starlette.exceptions import HTTPException
from starlette.types import Message, Receive

from latent_scout.settings import Settings

FULL = "The server has all the requests that it can hold. Send this one again in a moment"
_SMALL_BYTES = 2**16  # bounded by their number alone, so that uploads never crowd out draws


class Capacity:
    """What one worker holds now. Only its event loop touches it."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.requests = 0
        self.bytes = 0


class Ticket:
    """One request's share of the capacity."""

    def __init__(self, capacity: Capacity, receive: Receive) -> None:
        self._capacity, self._receive = capacity, receive
        self._held = self._received = 0
        self._has_more = True

    def admit(self, declared_bytes: int) -> bool:
        capacity = self._capacity
        if capacity.requests >= capacity.settings.in_flight_requests:
            return False
        # A body that is over the limit should get its 413, which says not to try again.
        if declared_bytes <= capacity.settings.max_body_bytes and not self._hold(declared_bytes):
            return False
        capacity.requests += 1
        return True

    def release(self) -> None:
        self._capacity.requests -= 1
        self._capacity.bytes -= self._held

    async def receive(self) -> Message:
        """Count a body that declared no length, and give up on one that stalls."""
        if not self._has_more:
            return await self._receive()
        try:
            async with asyncio.timeout(self._capacity.settings.body_wait_seconds):
                message = await self._receive()
        except TimeoutError:
            stalled = "The body stopped arriving. Send the request again"
            raise HTTPException(408, stalled, {"Connection": "close"}) from None
        self._has_more = message.get("more_body", False)
        self._received += len(message.get("body", b""))
        if self._received > self._held and not self._hold(self._received):
            raise HTTPException(429, FULL)
        return message

    def _hold(self, size: int) -> bool:
        if size > _SMALL_BYTES:
            capacity = self._capacity
            others = capacity.bytes - self._held
            if others and others + size > capacity.settings.in_flight_bytes:
                return False
            capacity.bytes, self._held = others + size, size
        return True
