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
Base = frozenset[Path]

# Roughly the seconds that it takes to parse these libraries, another's header, and one of Tenon's.
LIBRARIES = {"xtensor": 1.2, "nlohmann": 1.0, "hwy": 0.5, "boost": 0.3}
FOREIGN_HEADER = 0.03
OWN_HEADER = 0.01
# How many uses of a precompiled header pay for making it.
BREAK_EVEN = 4


@functools.cache
def included_by(source: Path) -> Base:
    """Tenon's headers that it names outside any #if."""
    headers, depth = set(), 0
    for line in source.read_text().splitlines():
        depth += line.startswith("#if") - line.startswith("#endif")
        if depth == 0 and (found := re.match(r'#include [<"](tenon/.*)[>"]', line)):
            headers.add(INCLUDE / found[1])
    return frozenset(header for header in headers if header.exists())


@functools.cache
def reach(base: Base) -> Base:
    """These headers, and all that they include."""
    found, pending = set(base), list(base)
    while pending:
        new = included_by(pending.pop()) - found
        found |= new
        pending += new
    return frozenset(found)


@functools.cache
def libraries_of(header: Path) -> set[str]:
    return set(re.findall(r"^#include <([^/>]*)", header.read_text(), re.MULTILINE))


@functools.cache
def seconds(base: Base) -> float:
    libraries = set[str]().union(*map(libraries_of, reach(base)))
    return OWN_HEADER * len(reach(base)) + sum(LIBRARIES.get(name, FOREIGN_HEADER) for name in libraries)


def choose_bases(sources: list[Path]) -> dict[Path, Base]:
    """Keeps adding the base that saves the most, for as long as one pays."""
    starts = {source: included_by(source) for source in sources}
    candidates = {*starts.values(), *(frozenset([header]) for start in starts.values() for header in start)}
    users = {base: [source for source in sources if base <= reach(starts[source])] for base in candidates}
    chosen = dict.fromkeys(sources, Base())

    def saving(base: Base) -> float:
        gains = (seconds(base) - seconds(chosen[source]) for source in users[base])
        return sum(gain for gain in gains if gain > 0) - BREAK_EVEN * seconds(base)

    while saving(best := max(sorted(candidates, key=sorted), key=saving)) > 0:
        chosen |= {source: max(chosen[source], best, key=seconds) for source in users[best]}
    return chosen


def succeeds(command: list[str], subject: Path) -> bool:
    result = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False)
    if result.returncode:
        print(f"{subject} does not compile:\n{result.stdout}", flush=True)
    return result.returncode == 0


def main() -> int:
    sources = [Path(line) for line in Path(sys.argv[1]).read_text().splitlines()]
    compiler = sys.argv[2:]
    bases = choose_bases(sources)
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(os.cpu_count()) as pool:
        headers = {base: Path(folder) / f"base_{n}.hpp" for n, base in enumerate(set(bases.values())) if base}

        def precompile(base: Base) -> bool:
            header = headers[base]
            header.write_text("".join(f"#include <{path.relative_to(INCLUDE)}>\n" for path in sorted(base)))
            return succeeds([*compiler, "-xc++-header", str(header), "-o", f"{header}.gch"], header)

        def check(source: Path) -> bool:
            start = ["-include", str(headers[bases[source]])] if bases[source] else []
            return succeeds([*compiler, "-fsyntax-only", *start, str(source)], source)

        passed = list(pool.map(precompile, headers))
        passed += pool.map(check, sources)
    print(f"{len(sources)} sources were compiled, from {len(headers)} precompiled headers")
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
