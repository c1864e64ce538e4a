"""Run tasks in worker processes, on local cores or on Dask, and keep the finished ones.

A task's key is a digest of its whole pickled call and of the versions in use, so a kept value is
only ever reused for the same function on the same data with the same options.
"""

import hashlib
import logging
import pickle
import secrets
import sys
from collections.abc import Callable, Iterable, Sized
from concurrent.futures import FIRST_COMPLETED, Executor, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Self

import cloudpickle
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn
lazy from distributed import Client
lazy from joblib import cpu_count

from earbench.harness import pool
from earbench.harness.reads import stamps
from earbench.harness.versions import library_versions
from earbench.harness.worker import Reply, Request
from earbench.loaders.errors import InputError, counted, quoted, require_extra
from earbench.loaders.files import cache_folder, file_digest, write_atomically

MAX_TIME_LIMIT = 10**7
# Tasks are built and sent only this far ahead, which bounds the memory that their data take.
_AHEAD_ON_DASK = 512
_AHEAD_BYTES = 2**30
_CONNECT_SECONDS = 10
_DIGEST_BYTES = 32

logger = logging.getLogger(__name__)


class TaskError(InputError):
    """A task raised an error, crashed or ran past its time limit."""


@dataclass(frozen=True)
class Task[Value]:
    """One call, usually a `functools.partial` that holds all the data it needs.

    `name` stands in messages. With `keep` false, a kept value is never trusted.
    """

    name: str
    call: Callable[[], Value]
    keep: bool = True


def core_count() -> int:
    """The cores that this process may use, within its container's or its job's allowance."""
    return int(cpu_count())


class Runner:
    """Worker processes that last for one `with` block, however many batches it runs.

    `time_limit` is in seconds for each task. With `fresh`, no kept work is reused.
    """

    def __init__(
        self,
        jobs: int | None = None,
        scheduler: str | None = None,
        time_limit: float | None = None,
        *,
        fresh: bool = False,
    ) -> None:
        if jobs is not None and jobs < 1:
            raise InputError(f"jobs must be 1 or more, not {jobs}. Leave it out for every core.")
        if time_limit is not None and not 0 < time_limit <= MAX_TIME_LIMIT:
            raise InputError(f"The time limit must be above 0 and at most {MAX_TIME_LIMIT:,} s.")
        self.jobs, self.scheduler, self.time_limit, self.fresh = jobs, scheduler, time_limit, fresh
        self.done = self.reused = 0
        self._warned: set[str] = set()
        self._resources = ExitStack()
        self._executors: dict[int, Executor] = {}  # by their number of jobs
        self._session = secrets.token_hex(8)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._resources.close()
        self._executors, self._session = {}, secrets.token_hex(8)

    def run[Value](
        self,
        tasks: Iterable[Task[Value]],
        title: str = "Fitting",
        *,
        total: int | None = None,
        threads: int = 1,
        default_jobs: int | None = None,
    ) -> list[Value]:
        """Each task's value, in order. The first failure stops the rest and raises `TaskError`.

        `tasks` may be a generator, with `total` for the progress bar. Each task's numeric
        libraries get `threads` threads, and `default_jobs` replaces "as many as the cores hold".
        """
        total = len(tasks) if isinstance(tasks, Sized) else total
        jobs = self.jobs or default_jobs or max(1, core_count() // threads)
        busy, ahead = (1, _AHEAD_ON_DASK) if self.scheduler else (jobs, 2 * jobs)
        values: dict[int, Value] = {}
        running: dict[Future[Reply], tuple[int, Request]] = {}
        reused_before = self.reused

        def collect() -> None:
            finished = wait(running, return_when=FIRST_COMPLETED).done
            # Successes first, so that they are kept before a failure ends the run.
            for future in sorted(finished, key=lambda f: (_failed(f), running[f][0])):
                position, request = running.pop(future)
                values[position] = self._finish(request, future)
                progress.advance(bar)

        def too_far_ahead() -> bool:
            sent = sum(len(request.call) for _, request in running.values())
            return len(running) >= ahead or (len(running) >= busy and sent > _AHEAD_BYTES)

        try:
            with _progress() as progress:
                bar = progress.add_task(title, total=total)
                for position, task in enumerate(tasks):
                    request = self._request(task, threads)
                    kept = None if request.fresh else _read_kept(request.key)
                    if kept and kept.read and stamps(list(kept.read)) != kept.read:
                        request = request._replace(fresh=True)
                    elif kept:
                        values[position] = pickle.loads(kept.value)
                        self.reused += 1
                        progress.advance(bar)
                        continue
                    while too_far_ahead():
                        collect()
                    running[self._submit(request, busy)] = position, request
                while running:
                    collect()
        except BaseException:
            for future in running:
                future.cancel()
            self.__exit__()
            raise
        if reused := self.reused - reused_before:
            logger.info("%s: reused %d of %s.", title, reused, counted(len(values), "task"))
        return [values[position] for position in range(len(values))]

    def _request(self, task: Task[object], threads: int) -> Request:
        try:
            call = cloudpickle.dumps(task.call)
        except (pickle.PicklingError, TypeError) as error:
            raise InputError(f"{task.name} cannot be sent to a worker process: {error}.") from None
        function = getattr(task.call, "func", task.call)
        setting = (library_versions(), Reply._fields, threads, _module_digest(function.__module__))
        digest = hashlib.sha256(repr(setting).encode())
        digest.update(call)
        fresh = self.fresh or not task.keep
        return Request(task.name, digest.hexdigest()[:32], call, threads, self.time_limit, fresh)

    def _submit(self, request: Request, jobs: int) -> Future[Reply]:
        if jobs not in self._executors:
            address = self.scheduler
            self._executors[jobs] = self._connect(address) if address else self._start(jobs)
        executor = self._executors[jobs]
        return executor.submit(pool.execute, self._session, library_versions(), request)

    def _start(self, jobs: int) -> Executor:
        executor = self._resources.enter_context(ThreadPoolExecutor(jobs))
        self._resources.callback(pool.stop, self._session)
        return executor

    def _connect(self, address: str) -> Executor:
        require_extra("cluster", "distributed")
        try:
            client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"No Dask scheduler answers at {quoted(address)}: {error}") from None

        def disconnect(session: str) -> None:
            with client, suppress(OSError):
                if client.status == "running":
                    client.run(pool.stop, session, on_error="ignore")

        self._resources.callback(disconnect, self._session)
        if not client.nthreads():
            logger.info("The scheduler has no workers yet. Waiting for them.")
        executor: Executor = client.get_executor(pure=False)
        return executor

    def _finish(self, request: Request, future: Future[Reply]) -> Any:
        try:
            reply = future.result()
        except Exception as error:
            if not self.scheduler:
                raise
            reply = Reply(error=f"the Dask cluster lost it ({error!r}). Run the command again.")
        if reply.error is not None:
            raise TaskError(f"{request.name} failed: {reply.error}")
        data = pickle.dumps(reply)
        write_atomically(_kept_path(request.key), _digest(data) + data)
        self.done += 1
        for warning in reply.warnings:
            if warning not in self._warned:
                self._warned.add(warning)
                logger.warning("%s: %s", request.name, warning)
        return pickle.loads(reply.value)


def _failed(future: Future[Reply]) -> bool:
    return future.cancelled() or bool(future.exception() or future.result().error)


def _progress() -> Progress:
    console = Console(stderr=True, force_jupyter=False)
    return Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TimeRemainingColumn(),
        console=console,
        transient=True,
        refresh_per_second=4,
        disable=not console.is_terminal,
    )


@cache
def _module_digest(name: str) -> str:
    path = Path(getattr(sys.modules.get(name), "__file__", None) or "")
    return file_digest(path) if path.is_file() else ""


def _digest(data: bytes) -> bytes:
    return hashlib.sha256(data).digest()


def _kept_path(key: str) -> Path:
    return cache_folder() / "tasks" / key[:2] / key


def _read_kept(key: str) -> Reply | None:
    with suppress(FileNotFoundError):
        data = _kept_path(key).read_bytes()
        if _digest(value := data[_DIGEST_BYTES:]) == data[:_DIGEST_BYTES]:
            reply: Reply = pickle.loads(value)
            return reply
    return None
