#!/usr/bin/env python3
"""Checks that each source compiles as a translation unit of its own: compile_alone.py LIST COMPILER FLAG...

Nearly all of the time would go into parsing the same few headers again. So a source starts from a
precompiled set of them, but only from one that it includes anyway, which cannot hide a missing #include.
"""

import functools
import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

INCLUDE = Path(__file__).resolve().parents[1] / "include"
Base = tuple[str, ...]

# From the most saved to the least.
BASES: list[Base] = [
    ("tenon/tenon.hpp", "tenon/data.hpp"),
    ("tenon/data.hpp",),
    ("tenon/tenon.hpp",),
    ("tenon/interop/keras/json.hpp",),
    ("tenon/data/xtensor.hpp", "tenon/core/error.hpp"),
    ("tenon/backend/cpu/team.hpp",),
    ("tenon/train/training_run.hpp",),
    ("tenon/graph/pass.hpp",),
    ("tenon/data/pipeline/stage.hpp",),
    ("tenon/data/io/file.hpp",),
    ("tenon/backend/concept.hpp",),
    ("tenon/core/error.hpp",),
]


@functools.cache
def headers_of(source: Path) -> frozenset[str]:
    """Tenon's headers that it includes, directly or not."""
    direct = re.findall(r'^#include [<"](tenon/.*)[>"]', source.read_text(), re.MULTILINE)
    return frozenset(direct).union(
        *(headers_of(INCLUDE / name) for name in direct if (INCLUDE / name).exists())
    )


def base_for(source: Path) -> Base:
    return next((base for base in BASES if headers_of(source).issuperset(base)), ())


def succeeds(command: list[str], subject: Path) -> bool:
    result = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False)
    if result.returncode:
        print(f"{subject} does not compile:\n{result.stdout}", flush=True)
    return result.returncode == 0


def main() -> int:
    sources = [Path(line) for line in Path(sys.argv[1]).read_text().splitlines()]
    compiler = sys.argv[2:]
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(os.cpu_count()) as pool:

        def header(base: Base) -> Path:
            return Path(folder) / f"base_{BASES.index(base)}.hpp"

        def precompile(base: Base) -> bool:
            header(base).write_text("".join(f"#include <{name}>\n" for name in base))
            return succeeds(
                [*compiler, "-xc++-header", str(header(base)), "-o", f"{header(base)}.gch"], header(base)
            )

        def check(source: Path) -> bool:
            start = ["-include", str(header(base))] if (base := base_for(source)) else []
            return succeeds([*compiler, "-fsyntax-only", *start, str(source)], source)

        passed = list(pool.map(precompile, {base_for(source) for source in sources} - {()}))
        passed += pool.map(check, sources)
    print(f"{len(sources)} sources were compiled")
    return 0 if sources and all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
