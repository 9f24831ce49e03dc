"""Output files that appear whole or not at all."""

import atexit
import os
import re
import secrets
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from kgon.errors import InputError

StrPath = str | os.PathLike[str]


def check_outputs(
    outputs: Iterable[StrPath | None], inputs: Iterable[StrPath | None] = (), printing: bool = False
) -> None:
    """Refuse, before any long work, paths that cannot be written or would replace an input.

    If rows are `printing` as they are read, standard output must not lead back to an input either.
    """
    taken = [Path(path) for path in inputs if path is not None]
    for path in taken if printing else ():
        with suppress(OSError):
            if path.is_file() and os.path.samestat(path.stat(), os.fstat(1)):
                raise InputError(f"Cannot print to {path}: it is one of the input files.")
    written: list[Path] = []
    for path in (Path(path) for path in outputs if path is not None):
        target = Path(os.path.realpath(path))
        if path.is_dir():
            reason = "it is a folder"
        elif any(path.exists() and other.exists() and path.samefile(other) for other in taken):
            reason = "it is one of the input files"
        elif target in written:
            reason = "two outputs have that name"
        elif path.exists() and not os.access(path, os.W_OK):
            reason = "it is read-only"
        elif _is_stream(path):
            continue
        elif not target.parent.is_dir():
            reason = "its folder does not exist"
        elif not os.access(target.parent, os.W_OK | os.X_OK):
            reason = "its folder is read-only"
        else:
            written.append(target)
            continue
        raise InputError(f"Cannot write {path}: {reason}.")


@contextmanager
def replacing(path: StrPath) -> Iterator[Path]:
    """A temporary path with the same name, which becomes `path` if the block succeeds."""
    check_outputs([path])
    stream = _is_stream(Path(path))
    target = Path(path if stream else os.path.realpath(path))  # a link keeps pointing to the file
    with _scratch_folder(Path(tempfile.gettempdir()) if stream else target.parent) as scratch:
        temporary = Path(scratch, Path(path).name)
        yield temporary
        with temporary.open("rb+") as written:
            if stream:
                with target.open("ab") as sink:
                    shutil.copyfileobj(written, sink)
                return
            os.fsync(written.fileno())
        if target.exists():
            shutil.copymode(target, temporary)
        temporary.replace(target)


def write_text(path: StrPath, text: str) -> None:
    """Write `text` as UTF-8, all at once."""
    with replacing(path) as temporary:
        temporary.write_bytes(text.encode())


@contextmanager
def _scratch_folder(parent: Path) -> Iterator[Path]:
    """A folder whose files get the permissions that they would get in `parent`.

    Windows makes a folder of mode 700, as `tempfile` asks for, private together with its files. It
    ignores any other mode, and elsewhere 740 also keeps other users from opening them.
    """
    folder = parent / f".kgon-{secrets.token_hex(8)}"
    folder.mkdir(0o740)
    remove = atexit.register(partial(shutil.rmtree, folder, ignore_errors=True))
    try:
        yield folder
    finally:
        remove()
        atexit.unregister(remove)


def _is_stream(path: Path) -> bool:
    """Whether `path` is a pipe or a device, which must be written to and never replaced."""
    inherited = re.fullmatch(r"/dev/(std...|fd/\d+)|/proc/self/fd/\d+", path.as_posix())
    return path.exists() and (bool(inherited) or not path.is_file())
