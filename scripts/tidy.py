#!/usr/bin/env python3
"""Runs clang-tidy on every C++ header and source, merged into a few translation units.

Nearly all of clang-tidy's time goes into the headers that a source includes, so merging pays for them once.
For the same reason only the library's own unit is header-only, and the others see just the declarations.
"""

import argparse
import re
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
FLAGS = [
    *("-std=c++20", "-march=native", "-fopenmp", "-Wall", "-Wextra", "-Wpedantic"),
    *(f"-I{ROOT / folder}" for folder in ("include", "tests", "examples")),
    *("-isystem/usr/include/hdf5/serial", "-isystem/usr/include/stb"),
    *(f"-DTENON_WITH_{name}" for name in ("BMP", "GIF", "WEBP")),
    *(f"-isystem{folder}" for folder in subprocess.getoutput("mpicxx --showme:incdirs").split()),
    *('-DTENON_FIXTURES=""', "-DDOCTEST_CONFIG_SUPER_FAST_ASSERTS"),
]
FOLDER = ROOT / "build" / "tidy"
LIBRARY = FOLDER / "library.cpp"
DIRECTIVE = re.compile(r"^#(?:include|if|el|endif).*", re.MULTILINE)
TEST_NAMESPACE = re.compile(r"^namespace ([\w:]*test) \{", re.MULTILINE)

# A source that configures a header or replaces something global cannot be merged.
STANDS_ALONE = re.compile(r"^(#define |.*operator new)", re.MULTILINE)


def files(*patterns: str) -> list[Path]:
    return sorted({path for pattern in patterns for path in ROOT.glob(pattern)})


def merge(name: str, headers: list[Path], sources: list[Path]) -> Path:
    """Includes a copy of each source, in a namespace of its own, after all that the sources include."""
    includes = [f'#include "{header}"' for header in headers]
    bodies = []
    for number, source in enumerate(sources):
        text = source.read_text()
        for included in re.findall(r'^#include "(.*)"', text, re.MULTILINE):
            if (header := source.parent / included).exists():
                text = text.replace(f'#include "{included}"', f'#include "{header.resolve()}"')
        includes += DIRECTIVE.findall(text)

        copy = FOLDER / source.relative_to(ROOT)
        body = [f'#include "{copy}"']
        if not TEST_NAMESPACE.search(text):
            body = [f"namespace source_{number} {{", *body, "}"]
        elif source.stem.endswith("_test"):  # Any other defines what a header declares.
            text = TEST_NAMESPACE.sub(rf"namespace \1::source_{number} {{", text)
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_text(text)
        bodies += body
    unit = FOLDER / f"{name}.cpp"
    unit.write_text("".join(f"{line}  // NOLINT\n" for line in includes + bodies))
    return unit


def merge_library() -> Path:
    """The precompiled sources come first, because they may configure a header."""
    paths = files("include/**/*.cpp") + files("include/**/*.[hi]pp")
    LIBRARY.write_text("".join(f'#include "{path}"  // NOLINT\n' for path in paths))
    return LIBRARY


def translation_units() -> list[Path]:
    headers = files("tests/**/*.hpp", "examples/**/*.hpp", "bench/**/*.hpp")
    sources = files("tests/**/*.cpp", "examples/**/*.cpp", "bench/**/*.cpp")
    sources = [path for path in sources if path.parent.name != "compile_fail"]
    alone = [path for path in sources if STANDS_ALONE.search(path.read_text())]
    merged = [path for path in sources if path not in alone]
    data = files("tests/data/**/*", "tests/store/*", "tests/fuzz/*", "examples/**/*", "bench/**/*")
    return [
        merge("models", [], [path for path in merged if path not in data]),
        merge("data", headers, [path for path in merged if path in data]),
        merge_library(),
        *alone,
    ]


def check(unit: Path) -> bool:
    started = time.perf_counter()
    command = ["clang-tidy-19", "--quiet", f"--config-file={ROOT / '.clang-tidy'}", str(unit), "--", *FLAGS]
    if unit != LIBRARY and not unit.resolve().is_relative_to(ROOT / "include"):
        command.append("-DTENON_PRECOMPILED")
    result = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False)
    findings = result.stdout.replace(str(FOLDER), str(ROOT)) if result.returncode else ""
    print(f"{findings}{unit}: {time.perf_counter() - started:.0f} s", flush=True)
    return result.returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, help="check only these sources, each on its own")
    parser.add_argument("--jobs", type=int, default=1)
    args = parser.parse_args()
    with ThreadPoolExecutor(args.jobs) as pool:
        passed = list(pool.map(check, args.files or translation_units()))
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
