"""Serving a name with a task for each request."""

import asyncio
import inspect
from collections.abc import Awaitable, Callable
from typing import Any

from .. import _native, answer
from .._native import Request
from ..values import Data, Grant
from .pump import Pump, new_context

Handler = Callable[[Request], Awaitable[Data | None] | Data | None]


async def _run(function: Callable[..., Any] | None, *arguments: object) -> Any:
    result = function(*arguments) if function else None
    return await result if inspect.isawaitable(result) else result


class Server:
    """An offer to serve a name. It lasts until it is closed, or its loop's tasks are cancelled."""

    def __init__(
        self, pump: Pump, name: str, handler: Handler, start: Callable[[Grant], object] | None,
        stop: Callable[[], object] | None,
    ) -> None:
        if not callable(handler):
            raise TypeError("a service's handler must be a function")
        self._name, self._handler, self._start, self._stop = name, handler, start, stop
        self._pump = pump
        self._loop = pump.attach()
        self._context = new_context()
        self._server = _native.Server(pump.bus, name, self._context)
        self._steps: asyncio.Queue[tuple[int, Any]] = asyncio.Queue()
        self._handlers: dict[asyncio.Task[None], Request] = {}
        self._cut_off: list[Request] = []
        self._is_started = False
        self._task = self._loop.create_task(self._serve_terms())
        # Not in the task, which may be cancelled before it has begun.
        self._task.add_done_callback(self._finish)
        pump.subscribers[self._context] = self._take

    def resign(self) -> None:
        """Start to end the current term, and queue for another."""
        self._server.resign()

    async def wait(self) -> None:
        """Wait until the server has been closed."""
        await asyncio.wait([self._task])

    async def aclose(self) -> None:
        """Withdraw, and wait for running handlers and `stop`, except from inside one of those."""
        self._server.withdraw()
        if asyncio.current_task() not in {self._task, *self._handlers}:
            await self.wait()

    async def __aenter__(self) -> "Server":
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.aclose()

    def _take(self, kind: int, value: Any) -> None:
        if not self._loop.is_running():
            self._finish()
        elif kind == _native.EVENT_REQUEST:
            task = self._loop.create_task(self._answer(value))
            self._handlers[task] = value
            task.add_done_callback(self._retire)
        elif kind == _native.EVENT_SERVER_DONE and value:
            self._task.cancel()
        else:
            self._steps.put_nowait((kind, value))

    async def _answer(self, request: Request) -> None:
        try:
            answer.succeed(request, await _run(self._handler, request))
        except Exception as error:
            answer.fail(self._name, request, error)

    def _retire(self, handler: asyncio.Task[None]) -> None:
        request = self._handlers.pop(handler)
        if handler.cancelled() and self._task.cancelling():
            # Unanswered at the term's end, it is treated as if this process had died.
            self._cut_off.append(request)
        elif handler.cancelled():
            answer.cancel(request)

    async def _serve_terms(self) -> None:
        try:
            while (step := await self._steps.get())[0] != _native.EVENT_SERVER_DONE:
                if step[0] == _native.EVENT_SERVER_OPEN:
                    self._server.proceed(await self._open_term(step[1]))
                elif step[0] == _native.EVENT_SERVER_CLOSE:
                    await self._close_term()
                    self._server.proceed(None)
        except asyncio.CancelledError:
            # The lock is kept until the handlers have unwound, so no successor runs beside them.
            self._server.withdraw()
            self._pump.subscribers[self._context] = self._turn_away
            for handler in self._handlers:
                handler.cancel()
            await self._close_term()
            raise

    def _turn_away(self, kind: int, value: Any) -> None:
        if kind == _native.EVENT_REQUEST:
            answer.turn_away(value)

    async def _open_term(self, grant: Grant) -> bytes | None:
        try:
            await _run(self._start, grant)
        except Exception as error:
            return answer.report(self._name, "start function", error)
        self._is_started = True
        return None

    async def _close_term(self) -> None:
        if self._handlers:
            await asyncio.wait(list(self._handlers))
        was_started, self._is_started = self._is_started, False
        try:
            await _run(self._stop if was_started else None)
        except Exception as error:
            answer.report(self._name, "stop function", error)

    def _finish(self, task: object = None) -> None:
        self._pump.subscribers.pop(self._context, None)
        self._server.close()
        self._cut_off.clear()
        if not self._loop.is_closed():
            self._task.cancel()
