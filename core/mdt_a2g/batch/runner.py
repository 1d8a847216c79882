"""Runs many lines: skips the finished, survives the bad, and reports on each."""

import csv
import hashlib
import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from tqdm import tqdm

from mdt_a2g.batch.lines import ListedLine
from mdt_a2g.errors import InputError, collected_notices
from mdt_a2g.files import atomic_output, version_of

Status = Literal["done", "skipped", "failed"]
Outputs = dict[str, Path]  # by suffix, with no dot


@dataclass(frozen=True)
class Batch:
    lines: Sequence[ListedLine]
    folder: Path
    formats: Sequence[str]
    sources: Sequence[Path]  # the other files that are read: the list, the model, the scene
    settings: str  # whatever else the results depend on
    report: Path

    def run(self, make: Callable[[ListedLine, Outputs], None]) -> bool:
        """Whether no line failed. `make` must write each output atomically."""
        inputs = [
            *self.sources,
            *(p for line in self.lines for p in (line.audio, line.transcript) if p),
        ]
        protected = set(filter(None, map(_identity, inputs)))
        if _identity(self.report) in protected:
            raise InputError(f"The report would overwrite {self.report}, which is an input")
        self.folder.mkdir(parents=True, exist_ok=True)
        rows = []
        for line in tqdm(self.lines, "Lines", unit="line"):
            status, message = self._attempt(line, make, protected)
            if message:
                tqdm.write(f"{line.name}: {status}: {message}", sys.stderr)
            rows.append((str(line.audio), line.name, str(line.seed), status, message))
        _write_report(self.report, rows)
        counts = {
            status: sum(row[3] == status for row in rows)
            for status in ("done", "skipped", "failed")
        }
        print(
            ", ".join(f"{count} {status}" for status, count in counts.items()),
            f"- see {self.report}",
        )
        return not counts["failed"]

    def _attempt(
        self,
        line: ListedLine,
        make: Callable[[ListedLine, Outputs], None],
        protected: set[tuple[int, int]],
    ) -> tuple[Status, str]:
        outputs = {suffix: self.folder / f"{line.name}.{suffix}" for suffix in self.formats}
        # An output is finished if the note beside it says that it came from these very inputs.
        notes = {
            suffix: self.folder / ".finished" / f"{line.name}.{suffix}.txt" for suffix in outputs
        }
        try:
            if line.problem:
                raise InputError(line.problem)
            if clashes := [path for path in outputs.values() if _identity(path) in protected]:
                raise InputError(f"{clashes[0]} is an input, and would be overwritten")
            stamp = self._stamp(line)
            todo = {
                suffix: path
                for suffix, path in outputs.items()
                if not (
                    path.exists() and notes[suffix].exists() and notes[suffix].read_bytes() == stamp
                )
            }
            if not todo:
                return "skipped", ""
            for suffix in todo:
                notes[suffix].unlink(missing_ok=True)
            with collected_notices() as notices:
                make(line, todo)
            for suffix in todo:
                with atomic_output(notes[suffix]) as partial:
                    partial.write_bytes(stamp)
        except (InputError, OSError, RuntimeError) as error:  # Blender's operators raise the last
            return "failed", " ".join(str(error).split())
        return "done", "; ".join(notices)

    def _stamp(self, line: ListedLine) -> bytes:
        choices = line.seed, line.armature, line.style, line.emotion, self.settings
        described = repr((version_of(line.audio, line.transcript), choices))
        return hashlib.sha256(described.encode()).hexdigest().encode()


def _identity(path: Path) -> tuple[int, int] | None:
    """The same for every name of a file, through links and letter case."""
    try:
        stat = path.stat()
    except OSError:
        return None
    return stat.st_dev, stat.st_ino


def _write_report(path: Path, rows: Iterable[Sequence[str]]) -> None:
    def as_text(cell: str) -> str:
        """A spreadsheet would run a cell that starts like a formula."""
        return f"'{cell}" if cell.startswith(("=", "+", "-", "@", "\t", "\r")) else cell

    with (
        atomic_output(path) as partial,
        partial.open("w", encoding="utf-8-sig", errors="replace", newline="") as file,
    ):
        writer = csv.writer(file)
        writer.writerow(["audio", "output", "seed", "status", "message"])
        writer.writerows(map(as_text, row) for row in rows)
