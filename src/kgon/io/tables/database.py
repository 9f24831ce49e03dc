"""DuckDB, kept to local files and bounded memory, with its failures as our errors."""

import glob
import re
import shutil
import tempfile
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import duckdb

from kgon.errors import InputError
from kgon.io.tables.numbers import literal


class UnreadableError(InputError):
    """DuckDB gave up on a file."""


class Database:
    """A connection for the file `name`, and a `scratch` folder that lasts as long as it does."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.scratch = Path(tempfile.mkdtemp(prefix="kgon-"))
        weakref.finalize(self, shutil.rmtree, self.scratch, ignore_errors=True)
        settings: dict[str, Any] = {
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "disabled_optimizers": "filter_pushdown",  # would read each cell once for each use
            "memory_limit": "1GB",
            "temp_directory": str(self.scratch),
        }
        self.connection = duckdb.connect(config=settings)
        self.connection.execute("SET enable_progress_bar = false")

    def fetch(self, query: str) -> list[Any]:
        with self._querying():
            return self.connection.execute(query).fetchall()

    def arrays(self, query: str) -> list[Any]:
        """The result's columns as NumPy arrays, masked where they are NULL."""
        with self._querying():
            return list(self.connection.execute(query).fetchnumpy().values())

    def batches(self, query: str) -> Iterator[list[Any]]:
        """The result's rows, a few at a time."""
        with self._querying():
            result = self.connection.execute(query)
            while rows := result.fetchmany(2048):
                yield rows

    @contextmanager
    def _querying(self) -> Iterator[None]:
        """Only the text of an error tells Ctrl-C and bad encodings; a test holds DuckDB to it."""
        try:
            yield
        except (duckdb.ParserException, duckdb.BinderException):
            raise  # the query's fault, and not the file's
        except (duckdb.Error, RuntimeError, UnicodeDecodeError) as error:
            kind, _, reason = str(error).partition("\n")[0].partition("Error: ")
            if "interrupt" in kind.lower():
                raise KeyboardInterrupt from None
            if re.search("(?i)invalid unicode|utf-8", str(error)):
                reason = "it is not UTF-8 text; name its encoding, as in --encoding cp1252"
            reason = reason.rstrip(".") or "it is damaged"
            raise UnreadableError(f"Cannot process {self.name}: {reason}.") from None


def file_literal(path: Path) -> str:
    """SQL for this one file, which DuckDB can take for neither a pattern nor an address."""
    return literal(glob.escape(str(path.resolve())))
