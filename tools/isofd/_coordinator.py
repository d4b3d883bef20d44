"""An `isofd-coord --serve` process, and the requests that it is sent.

coordinator/cli/serve.h describes the messages.
"""

from __future__ import annotations

import array
import json
import logging
import math
import os
import signal
import socket
import subprocess
import weakref
from collections.abc import Callable, Mapping
from contextlib import closing, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from ._arrays import Array
from ._buffers import LEAST_LENT, Buffer, BufferPool, copy
from ._errors import InputError, WorkerError, warn
from ._programs import all_cores, find_program
from ._progress import ProgressBar

VERSION = 1
MOST_REPLY_BYTES = 1 << 18
ALIGNMENT = 64
STATUS_INPUT, STATUS_OUTPUT = 2, 5
STOP_S, EXIT_S = 10.0, 5.0
# The other outputs are float32.
OUTPUT_DTYPES = {"misfits": "float64", "live": "int64"}

Reply = dict[str, Any]
_log = logging.getLogger("isofd")


@dataclass
class Request:
    type: str
    # Each array with the dtype in which it is sent.
    inputs: Mapping[str, tuple[Array, str]] = field(default_factory=dict)
    # The shapes of the arrays that come back in the reply, under these names.
    outputs: Mapping[str, tuple[int, ...]] = field(default_factory=dict)
    options: Mapping[str, Any] = field(default_factory=dict)


@dataclass
class Listener:
    """What becomes of the messages that come while a request is obeyed."""

    progress: bool
    # Rewords a warning or an error for the caller.
    reword: Callable[[str], str]
    # At which the logger "isofd" gets notices. A solver's all tell of something second best.
    notice_level: int = logging.WARNING
    # How long an interrupted request may take to end; None for as long as a checkpoint takes.
    stop_s: float | None = STOP_S
    # Drops warnings and notices, which the caller has had before.
    is_quiet: bool = False


class Coordinator:
    """Ends when it is closed or collected, or when this process ends in any way."""

    def __init__(self, folder: Path | None = None) -> None:
        self._socket, theirs = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        self._socket.settimeout(None)
        theirs.settimeout(None)
        self._buffers = BufferPool()
        self._last_id = 0
        # In a session of its own, so that Ctrl-C and Jupyter's interrupt reach Python alone.
        with theirs, all_cores():
            self._process = subprocess.Popen(
                [find_program("isofd-coord"), "--serve"],
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
                cwd=folder,
                start_new_session=True,
            )
        self._end = weakref.finalize(self, _end, self._socket, self._process, self._buffers)
        _coordinators.add(self)

    @property
    def is_closed(self) -> bool:
        return not self._end.alive

    def find_end(self) -> str | None:
        """How the process has ended, or None while it runs."""
        status = self._process.poll()
        if status is None:
            return None
        if status < 0:
            return f"was killed by signal {-status} ({signal.strsignal(-status)})"
        return f"was stopped by signal {status - 128}" if status > 128 else f"exited with {status}"

    def close(self) -> None:
        self._end()

    def hang_up(self) -> None:
        """Ends a call that another thread is in."""
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)

    def disown(self) -> None:
        """In a forked child, to which the process does not belong."""
        self._end.detach()
        self._socket.close()
        self._process.returncode = 0
        self._buffers.clear()

    def call(self, request: Request, listener: Listener) -> Reply:
        try:
            reply = self._call(request, listener)
        except BaseException:
            self._interrupt(listener.stop_s)
            raise
        if "error" not in reply:
            return reply
        if reply["error"]["status"] != STATUS_INPUT:
            # A worker that is stuck in a driver might yet write to them.
            self._buffers.clear()
        raise _exception(reply, listener.reword)

    def _call(self, request: Request, listener: Listener) -> Reply:
        outputs = {name: self._take_output(name, shape) for name, shape in request.outputs.items()}
        places, to_copy = self._place_inputs(request)
        buffers = self._buffers.all()
        if any(buffer.is_new for buffer in buffers):
            # The coordinator checks that there is room, and gets their pages quickly.
            reply = self._wait(self._send("sync", buffers), listener)
            if "error" in reply:
                self._buffers.clear()
                return reply
            for buffer in buffers:
                buffer.is_new = False

        arrays = []
        for name, (values, dtype) in request.inputs.items():
            buffer, offset = places[name]
            if name in to_copy:
                copy(buffer.view(values.shape, dtype, offset), values)
            arrays.append(_entry(name, buffers.index(buffer), offset, dtype, values.shape))
        for name, shape in request.outputs.items():
            arrays.append(_entry(name, buffers.index(outputs[name]), 0, _dtype_of(name), shape))
        sent = self._send(request.type, buffers, arrays=arrays, options=dict(request.options))
        reply = self._wait(sent, listener)
        if "error" not in reply:
            for name, shape in request.outputs.items():
                reply[name] = _result(outputs[name], shape, _dtype_of(name))
        return reply

    def _place_inputs(self, request: Request) -> tuple[dict[str, tuple[Buffer, int]], set[str]]:
        """Where each is to lie, and which are not there yet.

        Traces have a buffer to themselves, which then outlasts the calls that bring none.
        """
        offsets, size = {}, 0
        for name, (values, dtype) in request.inputs.items():
            if name != "data":
                offsets[name] = size
                size += -(-values.size * np.dtype(dtype).itemsize // ALIGNMENT) * ALIGNMENT
        inputs = self._buffers.take("inputs", max(size, 1), to_lend=False)
        places = {name: (inputs, offset) for name, offset in offsets.items()}
        if "data" in request.inputs:
            values, dtype = request.inputs["data"]
            if values.dtype == dtype and (found := self._buffers.find(values)):
                return {**places, "data": found}, set(places)
            places["data"] = self._buffers.take("data", 4 * values.size, to_lend=False), 0
        return places, set(places)

    def _take_output(self, name: str, shape: tuple[int, ...]) -> Buffer:
        size = np.dtype(_dtype_of(name)).itemsize * math.prod(shape)
        return self._buffers.take(name, size, to_lend=size >= LEAST_LENT)

    def _send(self, type: str, buffers: list[Buffer], **members: Any) -> int:
        self._last_id += 1
        text = json.dumps({"version": VERSION, "id": self._last_id, "type": type, **members})
        fds = array.array("i", [buffer.fd for buffer in buffers])
        rights = [(socket.SOL_SOCKET, socket.SCM_RIGHTS, fds)] if fds else []
        # The end of the process shows when its reply is waited for.
        with suppress(ConnectionError):
            self._socket.sendmsg([text.encode()], rights, socket.MSG_NOSIGNAL)
        return self._last_id

    def _receive(self) -> Reply:
        with suppress(ConnectionError):
            if packet := self._socket.recv(MOST_REPLY_BYTES):
                message: Reply = json.loads(packet)
                return message
        self.close()
        fact = f"isofd-coord {self.find_end()}"
        raise WorkerError(f"{fact}\n  hint: call again, which starts it anew", _fault(fact))

    def _wait(self, id: int, listener: Listener) -> Reply:
        with closing(ProgressBar("isofd", listener.progress)) as bar:
            while (message := self._receive()).get("id") != id:
                if "progress" in message:
                    bar.show(**message["progress"])
                elif listener.is_quiet:
                    continue
                elif "warning" in message:
                    warn(listener.reword(message["warning"]))
                elif "notice" in message:
                    _log.log(listener.notice_level, "%s", listener.reword(message["notice"]))
        return message

    def _interrupt(self, stop_s: float | None) -> None:
        """Leaves nothing running or unread. Failing that, or on a second Ctrl-C, it ends all."""
        if self.is_closed:
            return
        try:
            self._buffers.clear()
            self._socket.settimeout(stop_s)
            id = self._send("sync", [])
            while self._receive().get("id") != id:
                pass
            self._socket.settimeout(None)
        except (OSError, WorkerError):
            self.close()
        except BaseException:
            self.close()
            raise


def _entry(name: str, buffer: int, offset: int, dtype: str, shape: tuple[int, ...]) -> Reply:
    return {"name": name, "buffer": buffer, "offset": offset, "dtype": dtype, "shape": shape}


def _dtype_of(output: str) -> str:
    return OUTPUT_DTYPES.get(output, "float32")


def _result(buffer: Buffer, shape: tuple[int, ...], dtype: str) -> Array:
    if dtype == "float32" and 4 * math.prod(shape) >= LEAST_LENT:
        return buffer.lend(shape)
    return buffer.view(shape, dtype).copy()


def _fault(message: str, detail: str = "", hint: str = "") -> Reply:
    """A fault of the coordinator's own, in the form of a worker's."""
    return {
        **dict.fromkeys(["rank", "device", "device_name", "device_uuid", "shot", "phase"]),
        "kind": "exit",
        "host": socket.gethostname(),
        "step": 0,
        "message": message,
        "detail": detail,
        "hint": hint,
        "consequences": [],
    }


def _exception(reply: Reply, reword: Callable[[str], str]) -> Exception:
    status, fact, detail, hint = map(reply["error"].get, ("status", "message", "detail", "hint"))
    text = reword("\n  ".join(filter(None, [fact, detail, hint and f"hint: {hint}"])))
    if status == STATUS_INPUT:
        return InputError(text)
    if status == STATUS_OUTPUT:
        return OSError(text)
    return WorkerError(text, reply.get("fault") or _fault(fact, detail, hint))


def _end(link: socket.socket, process: subprocess.Popen[bytes], buffers: BufferPool) -> None:
    try:
        with link, suppress(OSError):
            link.shutdown(socket.SHUT_RDWR)
        with suppress(subprocess.TimeoutExpired):
            process.wait(EXIT_S)
    finally:
        process.kill()
        buffers.clear()
    with suppress(subprocess.TimeoutExpired):
        process.wait(EXIT_S)


def _disown_all() -> None:
    for coordinator in list(_coordinators):
        coordinator.disown()


_coordinators: weakref.WeakSet[Coordinator] = weakref.WeakSet()
os.register_at_fork(after_in_child=_disown_all)
