"""The worker process: it reads calls from standard input and answers on standard output.

It is a fresh interpreter, not a fork or a re-import of the caller, so it starts the same way from
a command, a script without a `__main__` guard, a notebook and a Dask worker.
"""

import errno
import faulthandler
import logging
import os
import pickle
import queue
import shutil
import signal
import sys
import threading
import traceback
import warnings
from contextlib import suppress
from contextvars import ContextVar
from pathlib import Path
from typing import IO, NamedTuple

import cloudpickle

from earbench.harness.reads import Stamps, files_read
from earbench.loaders.errors import InputError
from earbench.loaders.files import cache_folder

# Starts every message. Anything else on the pipe is the stack of a crash or a hang.
MARK = b"\0"
_SIZE_BYTES = 8
_FULL = (errno.ENOSPC, errno.EFBIG, errno.EDQUOT)  # no fault of the model's
_KEY: ContextVar[str] = ContextVar("key")


class Request(NamedTuple):
    """One pickled call, and how to make it."""

    name: str
    key: str
    call: bytes
    threads: int
    time_limit: float | None
    fresh: bool


class Reply(NamedTuple):
    """The call's pickled value, or why there is none."""

    value: bytes = b""
    error: str | None = None
    warnings: tuple[str, ...] = ()
    read: Stamps | None = None


def task_folder() -> Path:
    """The running task's own folder, which the same task finds again after a kill."""
    folder = _folder(_KEY.get())
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def send(pipe: IO[bytes], message: object) -> None:
    """Write one message."""
    data = pickle.dumps(message)
    pipe.write(MARK + len(data).to_bytes(_SIZE_BYTES))
    pipe.write(data)
    pipe.flush()


def receive(pipe: IO[bytes]) -> object:
    """Read one message. If the other side died, raise `EOFError` with its last words."""
    head = pipe.read(1 + _SIZE_BYTES)
    if not head.startswith(MARK):
        raise EOFError((head + pipe.read()).decode(errors="replace"))
    size = int.from_bytes(head[1:])
    data = pipe.read(size)
    if not data or len(data) < size:
        raise EOFError("")
    return pickle.loads(data)


def kill_tree(pid: int) -> None:
    """End a worker, with any processes that its model started."""
    with suppress(ProcessLookupError, PermissionError):
        if sys.platform == "win32":
            os.kill(pid, signal.SIGTERM)
        else:
            os.killpg(pid, signal.SIGKILL)


def serve() -> None:
    """Answer requests until the parent goes away."""
    incoming, outgoing = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    nothing = os.open(os.devnull, os.O_RDWR)
    os.dup2(nothing, 0)
    os.dup2(2, 1)  # what a model prints must reach neither the pipe nor `--json`
    if sys.platform != "win32":
        # A model's own forks would hold the pipe open, and hide that the worker died.
        os.register_at_fork(after_in_child=lambda: os.dup2(nothing, outgoing.fileno()))
    faulthandler.enable(outgoing, all_threads=False, c_stack=False)
    messages = logging.getLogger("earbench")
    messages.addHandler(logging.StreamHandler())
    messages.setLevel(logging.INFO)
    messages.propagate = False
    requests: queue.SimpleQueue[object] = queue.SimpleQueue()

    def listen() -> None:
        try:
            while True:
                requests.put(receive(incoming))
        finally:
            kill_tree(os.getpid())

    threading.Thread(target=listen, daemon=True).start()
    while isinstance(request := requests.get(), Request):
        send(outgoing, _answer(request, outgoing))


def _folder(key: str) -> Path:
    return cache_folder() / "checkpoints" / key


def _answer(request: Request, outgoing: IO[bytes]) -> Reply:
    _KEY.set(request.key)
    if request.fresh:
        shutil.rmtree(_folder(request.key), ignore_errors=True)
    try:
        call = pickle.loads(request.call)
        if request.time_limit:
            # Its watchdog needs no GIL, so it also ends a hang inside compiled code.
            faulthandler.dump_traceback_later(request.time_limit, exit=True, file=outgoing)
        warned: dict[str, None] = {}
        warnings.showwarning = lambda text, kind, *_: warned.setdefault(f"{kind.__name__}: {text}")
        value = call()
        return Reply(cloudpickle.dumps(value), None, tuple(warned), files_read())
    except BaseException as error:
        if isinstance(error, InputError) or (isinstance(error, OSError) and error.errno in _FULL):
            return Reply(error=str(error))
        return Reply(error="it raised an error.\n" + _own_traceback(error))
    finally:
        faulthandler.cancel_dump_traceback_later()
        sys.stdout.flush()


def _own_traceback(error: BaseException) -> str:
    """The traceback without the harness's frames above the model's."""
    frames = error.__traceback__
    while frames and frames.tb_next:
        if not frames.tb_frame.f_globals.get("__name__", "").startswith(
            ("earbench.harness.", "importlib")
        ):
            break
        frames = frames.tb_next
    return "".join(traceback.format_exception(type(error), error, frames)).rstrip()
