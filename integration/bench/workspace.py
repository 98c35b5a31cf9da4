"""The folder that holds a benchmark's binaries, inputs and results."""

import argparse
import sys
from functools import cache, cached_property
from pathlib import Path

from measure import HERE, ROOT, build, digest, made, run


def add_workspace_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--work", type=Path, default=ROOT / "bin" / "bench", help="where inputs and results are kept (bin/bench)"
    )
    parser.add_argument("--shoal", type=Path, help="binary to measure, instead of building this checkout")


@cache
def count_lines(path: Path) -> int:
    with path.open("rb") as file:
        return sum(chunk.count(b"\n") for chunk in iter(lambda: file.read(1 << 20), b""))


class Workspace:
    def __init__(self, folder: Path, shoal: Path | None) -> None:
        self.folder = folder.resolve()
        self.folder.mkdir(parents=True, exist_ok=True)
        self.members = self.folder / "members.tsv"  # the latest run's answer
        self.shoal = shoal.resolve() if shoal else build("./cmd/shoal", self.folder)

    @cached_property
    def build_id(self) -> str:
        return digest(self.shoal)

    @cached_property
    def probe(self) -> Path:
        return build("./integration/bench/probe", self.folder)

    def lfr(self, vertices: int) -> Path:
        """Returns a folder with the edges.tsv and truth.tsv of a planted graph."""
        return made(
            self.folder / "inputs" / f"lfr-{vertices}",
            lambda partial: run([sys.executable, HERE / "lfr.py", partial, vertices]),
        )

    def generated(self, flags: str, extension: str) -> Path:
        """Returns the output of shoal generate, as jsonl or tsv."""
        name = "_".join(flags.replace("--", "").split())
        return made(
            self.folder / "inputs" / f"{name}.{extension}",
            lambda partial: run([self.shoal, "generate", "--format", extension, *flags.split()], partial),
        )
