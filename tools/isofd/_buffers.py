"""Shared memory for the arrays of a call.

A large result is the very memory that the workers wrote. Its buffer is used again only once the
array and all of its views are gone. A buffer that leaves the pool while its array lives is mapped
privately, which keeps its pages and needs no descriptor.
"""

from __future__ import annotations

import ctypes
import mmap
import os
import threading
import weakref

import numpy as np
from numpy.typing import DTypeLike

from ._arrays import Array, in_threads
from ._errors import refusal

HUGE_PAGE = 2 << 20
# Smaller results are copied out: it is quicker, and a process may have only so many mappings.
LEAST_LENT = 4 << 20
# `d = solver.forward(v)` in a loop needs two buffers, and a loop that keeps the last d three.
MOST_IDLE, MOST_POOLED = 2, 3
BYTES_PER_THREAD = 16 << 20

_MAP_FIXED, _MAP_NORESERVE, _MFD_CLOEXEC = 0x10, 0x4000, 1
_libc = ctypes.CDLL(None, use_errno=True)
_libc.mmap.restype = ctypes.c_ssize_t
_libc.mmap.argtypes = [ctypes.c_void_p, ctypes.c_size_t, *[ctypes.c_int] * 3, ctypes.c_long]
_libc.munmap.argtypes = [ctypes.c_void_p, ctypes.c_size_t]


def _checked(result: int) -> int:
    if result == -1:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result


def _map(address: int, size: int, protection: int, flags: int, fd: int) -> int:
    """Python's own mmap keeps a descriptor open, and cannot replace a mapping."""
    return _checked(_libc.mmap(address, size, protection, flags | _MAP_NORESERVE, fd, 0))


class _Lease:
    """The base of an array over a buffer, which lives as long as any view of that array."""

    def __init__(self, buffer: Buffer) -> None:
        self.buffer = buffer
        self.__array_interface__ = {
            "version": 3,
            "typestr": "|u1",
            "shape": (buffer.size,),
            "data": (buffer.address, False),
        }


class Buffer:
    def __init__(self, size: int) -> None:
        self.size = -(-size // HUGE_PAGE) * HUGE_PAGE
        # Conda's Python has no os.memfd_create.
        self.fd = _checked(_libc.memfd_create(b"isofd-array", _MFD_CLOEXEC))
        self.close = weakref.finalize(self, os.close, self.fd)
        self.close.atexit = False
        os.ftruncate(self.fd, self.size)
        room = _map(0, self.size + HUGE_PAGE, 0, mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS, -1)
        weakref.finalize(self, _libc.munmap, room, self.size + HUGE_PAGE).atexit = False
        self.address = room + -room % HUGE_PAGE
        self.is_new, self.is_private = True, False
        self._lease: weakref.ref[_Lease] | None = None
        self._map(mmap.MAP_SHARED)

    def _map(self, flags: int) -> None:
        _map(self.address, self.size, mmap.PROT_READ | mmap.PROT_WRITE, flags | _MAP_FIXED, self.fd)

    def view(self, shape: tuple[int, ...], dtype: DTypeLike, offset: int = 0) -> Array:
        return np.ndarray(shape, dtype, np.asarray(_Lease(self)), offset)

    def lend(self, shape: tuple[int, ...]) -> Array:
        lease = _Lease(self)
        with _lock:
            self._lease = weakref.ref(lease)
        return np.ndarray(shape, np.float32, np.asarray(lease))

    @property
    def is_lent(self) -> bool:
        return self._lease is not None and self._lease() is not None

    def make_private(self) -> None:
        with _lock:
            if self.is_lent and not self.is_private:
                self.is_private = True
                self._map(mmap.MAP_PRIVATE)

    def retire(self) -> None:
        self.make_private()
        self.close()


class BufferPool:
    """The buffers that a coordinator may keep mapped, by what they are for."""

    def __init__(self) -> None:
        self._buffers: dict[str, list[Buffer]] = {}
        with _lock:
            _pools.add(self)

    def all(self) -> list[Buffer]:
        return [buffer for buffers in self._buffers.values() for buffer in buffers]

    def find(self, array: Array) -> tuple[Buffer, int] | None:
        """The buffer that the coordinator can read `array` from as it is, and its offset."""
        for buffer in self.all() if array.flags.c_contiguous and array.flags.aligned else []:
            offset = array.ctypes.data - buffer.address
            if not buffer.is_private and 0 <= offset <= buffer.size - array.nbytes:
                return buffer, offset
        return None

    def take(self, purpose: str, size: int, *, to_lend: bool) -> Buffer:
        """A buffer of at least `size` bytes that no array of the user's lies in."""
        most = size + size // 8 + HUGE_PAGE if to_lend else 2 * size + (64 << 20)
        with _lock:
            buffers = self._buffers.setdefault(purpose, [])
            idle = [each for each in buffers if not each.is_lent and not each.is_private]
            fitting = [each for each in idle if size <= each.size <= most][-MOST_IDLE:]
            lent = [each for each in buffers if each.is_lent and not each.is_private]
            kept = [*lent, *fitting][-MOST_POOLED + (not fitting) :]
            self._buffers[purpose] = kept
            for buffer in buffers:
                if buffer not in kept:
                    buffer.retire()
            if not fitting:
                kept.append(_new_buffer(size))
            return kept[-1]

    def clear(self) -> None:
        with _lock:
            for buffer in self.all():
                buffer.retire()
            self._buffers = {}


def _new_buffer(size: int) -> Buffer:
    try:
        return Buffer(size)
    except OSError as error:
        raise refusal(
            f"cannot get {size} bytes of shared memory for this call's arrays: {error.strerror}",
            "take fewer models or shots at a time, and check the limits that `ulimit -a` shows",
        ) from None


def copy(target: Array, source: Array) -> None:
    """Converts on the way. What overflows becomes infinite, which the coordinator refuses."""

    def copy_part(part: int) -> None:
        rows = slice(len(target) * part // parts, len(target) * (part + 1) // parts)
        with np.errstate(over="ignore"):
            np.copyto(target[rows], source[rows], casting="unsafe")

    parts = min(target.nbytes // BYTES_PER_THREAD, len(os.sched_getaffinity(0)), 8) or 1
    in_threads(copy_part, parts)


def _before_fork() -> None:
    """As with any array, neither process then sees what the other does to a result."""
    _lock.acquire()
    for pool in _pools:
        for buffer in pool.all():
            buffer.make_private()


_lock = threading.RLock()
_pools: weakref.WeakSet[BufferPool] = weakref.WeakSet()
os.register_at_fork(
    before=_before_fork, after_in_parent=_lock.release, after_in_child=_lock.release
)
