"""The inspector: a page in the browser that shows and changes a running world."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import Any

from ._core import Core, decode, encode, whole
from ._errors import ArgumentError, StateError
from ._native import ffi, lib


class Inspector:
    """A server on 127.0.0.1. World.inspector makes one. It answers only in `serve` and `run`.

    `url` is the page's address. It holds `token`, with which anybody can read and change the world
    through `port`.
    """

    def __init__(
        self,
        core: Core,
        step: Callable[..., None],
        port: int,
        title: str,
        read_only: bool,
    ) -> None:
        if not hasattr(lib, "weft_inspector_create"):
            raise StateError(
                "this package was built without the inspector: "
                "install libmicrohttpd and Jansson, and then the package again"
            )
        self._core, self._step = core, step
        desc = {
            "port": whole("port", port, 0, 65535),
            "title": encode(title),
            "read_only": read_only,
        }
        with core.entered():
            core.refuse_in_system("the inspector")
            self._inspector = core.ask(
                lib.weft_inspector_create, ffi.new("weft_inspector_desc *", desc)
            )
            core.inspectors.append(self._inspector)
        info = lib.weft_inspector_inspect(self._inspector)
        self.url: str = decode(info.url)
        self.port: int = info.port
        self.token: str = decode(info.token)

    def _is_open(self) -> bool:
        return any(inspector is self._inspector for inspector in self._core.inspectors)

    def _open(self) -> Any:
        self._core.refuse_in_system("the inspector")
        if not self._is_open():
            raise StateError("the inspector is closed")
        return self._inspector

    def _has_quit(self) -> bool:
        with self._core.entered():
            return bool(lib.weft_inspector_inspect(self._open()).quit)

    def serve(self) -> bool:
        """Answers the requests that have come, and says whether to step: the page may pause."""
        with self._core.entered(changing=True):
            return bool(self._core.warn_of(lib.weft_inspector_serve, self._open()))

    def pause(self, paused: bool = True) -> None:
        with self._core.entered():
            lib.weft_inspector_pause(self._open(), paused)

    def run(self, steps: int | None = None, *, dt: float | None = None, rate: float = 60) -> None:
        """Serves and steps, at most `rate` times a second, until it has taken `steps` steps or the
        page's console says `quit`."""
        if not rate > 0:
            raise ArgumentError(f"rate is {rate}, but must be above 0")
        if self._has_quit():
            raise StateError("the page's console has said quit: make another inspector")
        taken, steps = 0, None if steps is None else whole("steps", steps, 0)
        while taken != steps:
            due = time.monotonic() + 1 / rate
            stepping = self.serve()
            if self._has_quit():
                return
            if stepping:
                self._step(dt=dt)
                taken += 1
                time.sleep(max(due - time.monotonic(), 0))

    def close(self) -> None:
        """Closing the world does this too."""
        if self._is_open():
            with self._core.entered():
                lib.weft_inspector_destroy(self._open())
                self._core.inspectors.remove(self._inspector)

    def __enter__(self) -> Inspector:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()
