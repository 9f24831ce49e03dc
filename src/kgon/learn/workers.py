"""Run a batch of weighted solves: on this machine's threads, or on a joblib backend's workers."""

import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, wait
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Protocol, TypeVar

from numpy.typing import NDArray

from kgon.errors import InputError
from kgon.families import Family, Prepared, Progress, Result, solve
from kgon.regions import Region
from kgon.solvers.budget import Budget

_POLL = 0.05
_GRACE = 0.6  # workers get this long past the limit to hand in their shapes
SHORTEST_SLICE = 1.0
_CONNECT_SECONDS = 10


@dataclass(frozen=True)
class Trial:
    """One call of `solve`.

    The arrays travel inside it. As bare arguments, joblib would store them on one Dask worker, and
    they would die with it.
    """

    family: Family
    points: Prepared
    weights: NDArray[Any]
    beat: Fraction | float
    slack: Fraction | float
    start: Result | Region | None
    local: bool = False
    """Whether to run only the family's local search."""

    def run(
        self, budget: Budget, method: str = "auto", watch: Callable[[Progress], None] | None = None
    ) -> Result:
        return solve(
            self.family,
            self.points,
            self.weights,
            budget,
            beat=self.beat,
            slack=self.slack,
            start=self.start,
            method="local" if self.local else method,
            watch=watch,
        )


class Watched(Protocol):
    live: Progress | None


Item = TypeVar("Item", bound=Watched)
Outcome = TypeVar("Outcome", covariant=True)


class Job(Protocol[Outcome]):
    """A `Trial`, or other work that can be sent to a worker."""

    def run(
        self, budget: Budget, method: str, watch: Callable[[Progress], None] | None
    ) -> Outcome: ...


class Workers:
    """Where the trials of one fit run. Make it on the thread that chose the joblib backend."""

    def __init__(self, method: str = "auto") -> None:
        self.method, self._backend = method, _remote_backend()

    def run(
        self,
        items: Sequence[Item],
        build: Callable[[Item], Job[Outcome]],
        record: Callable[[Item, Outcome], None],
        budget: Budget,
        share: float | None,
    ) -> None:
        """Build, run and record each item's trial, in at most a `share` of the time then left.

        With None, the trials still to run share that time evenly. Those that the end of the budget
        cuts off are not recorded. `record` runs in any order and on any thread, so it may change
        only its own item.
        """

        def seconds(index: int) -> float:
            own = budget.remaining * (share or budget.threads / (len(items) - index))
            return min(max(own, SHORTEST_SLICE), budget.remaining)

        def run_here(index: int) -> None:
            if not budget.stopped:
                item = items[index]
                with budget.part(seconds(index)) as part:
                    result = build(item).run(part, self.method, lambda p: setattr(item, "live", p))
                record(item, result)

        if len(items) < 2 or not self._backend:
            budget.map(run_here, range(len(items)))
            return
        jobs: Iterator[Any] = (
            (_run_there, (index, build(item), self.method, seconds(index)), {})
            for index, item in enumerate(items)
            if not budget.stopped
        )
        for index, result in self._dispatch(jobs, budget):
            record(items[index], result)

    def _dispatch(self, jobs: Iterator[Any], budget: Budget) -> list[tuple[int, Any]]:
        """Workers may never answer and joblib cannot be interrupted, so a daemon waits for them."""
        from joblib import Parallel

        parallel = Parallel(
            budget.threads, self._backend, return_as="generator_unordered", batch_size=1
        )
        answers: list[tuple[int, Any]] = []
        finished: Future[None] = Future()

        def collect() -> None:
            try:
                answers.extend(parallel(jobs))
                finished.set_result(None)
            except BaseException as error:
                finished.set_exception(error)

        threading.Thread(target=collect, daemon=True).start()
        while not budget.stopped and not wait([finished], _POLL).done:
            continue
        if wait([finished], _GRACE).done:
            finished.result()
        return answers.copy()


def _run_there(index: int, job: Job[Any], method: str, seconds: float) -> tuple[int, Any]:
    budget = Budget(seconds)
    return index, budget.run(lambda: job.run(budget, method, None))


def _remote_backend() -> Any:
    """The joblib backend that the caller has set, if it streams results from other processes."""
    if "joblib" not in sys.modules:
        return None
    with suppress(KeyError, ValueError):
        if sys.modules["distributed"].get_worker():
            return None  # this fit is itself a Dask task, and would wait for its own worker
    backend, _ = sys.modules["joblib"].parallel.get_active_backend(prefer="threads")
    local = getattr(backend, "supports_sharedmem", False) or not backend.supports_return_generator
    return None if local else backend


@contextmanager
def cluster(address: str | None) -> Iterator[None]:
    """Make the Dask cluster whose scheduler is at `address`, if any, joblib's backend."""
    if address is None:
        yield
        return
    try:
        from distributed import Client
    except ImportError as error:
        raise InputError("A scheduler needs Dask: pip install 'kgon[dask]'.") from error
    from joblib import parallel_config

    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, TypeError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {address!r}.") from error
    with client:
        try:
            client.wait_for_workers(1, timeout=_CONNECT_SECONDS)
        except TimeoutError as error:
            raise InputError(f"The Dask scheduler at {address!r} has no workers.") from error
        with parallel_config(backend="dask", client=client):
            yield
