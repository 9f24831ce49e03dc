"""The life of the process: it ends promptly, quietly, and without leaving scratch files."""

import atexit
import gc
import io
import os
import signal
import socket
import sys
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from types import FrameType
from typing import Any, NoReturn

INTERRUPTED = 128 + signal.SIGINT
_STUCK_SECONDS = 0.7


def run_process(work: Callable[[], int]) -> NoReturn:
    """Exit with the status that `work` returns."""
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:  # closed, as by `2>&-`
            setattr(sys, name, open(os.devnull, "w"))  # noqa: SIM115
        if isinstance(stream := getattr(sys, name), io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    gc.set_threshold(20_000)  # most objects are those of imports, and none of them is garbage
    signalled = threading.Event()
    try:
        _watch_signals(signalled)
        status = work()
    except BaseException as error:
        # Libraries turn Ctrl-C into errors of their own, above all while they are being imported.
        if not isinstance(error, KeyboardInterrupt) and not signalled.wait(0.1):
            raise
        status = INTERRUPTED
    _leave(status)


def _watch_signals(signalled: threading.Event) -> None:
    """Leave after a signal that the main thread is in no state to act on.

    Ctrl-C keeps Python's own handler, since a search must be free to catch it and report.
    """
    reader, writer = socket.socketpair()
    writer.setblocking(False)
    signal.set_wakeup_fd(writer.detach())

    def watch() -> None:
        for (number,) in iter(lambda: reader.recv(1), b""):
            if number in (signal.SIGINT, signal.SIGTERM):
                signalled.set()
                if _main_thread_is_stuck():
                    _leave(128 + number)

    def unraisable(event: Any) -> None:  # an exception in a finaliser or a callback from C
        if event.exc_type is KeyboardInterrupt:
            _leave(INTERRUPTED)
        sys.__unraisablehook__(event)

    threading.Thread(target=watch, daemon=True).start()
    signal.signal(signal.SIGTERM, lambda number, frame: _leave(128 + number))
    sys.unraisablehook = unraisable


def _main_thread_is_stuck() -> bool:
    """Whether it spends the next moment compiling, or in one call that runs no signal handler."""

    def look() -> tuple[FrameType, int, bool]:
        top = sys._current_frames()[threading.main_thread().ident or 0]
        modules = (frame.f_globals.get("__name__") for frame, _ in traceback.walk_stack(top))
        return top, top.f_lasti, "numba.core.dispatcher" in modules

    *before, was_compiling = look()
    time.sleep(_STUCK_SECONDS)
    top, instruction, compiling = look()
    waiting = top.f_globals is vars(threading)
    return (was_compiling and compiling) or (before == [top, instruction] and not waiting)


def _leave(status: int) -> NoReturn:
    """Exit without waiting for threads, as a stopped search may still be compiling."""
    with suppress(Exception):
        atexit._run_exitfuncs()  # removes scratch folders
    with suppress(Exception):
        if sys.stderr.isatty() and status:
            sys.stderr.write("\x1b[?25h")  # live progress hides the cursor
        sys.stderr.flush()
        if not status:
            sys.stdout.flush()
    os._exit(status)
