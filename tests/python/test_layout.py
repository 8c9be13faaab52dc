"""The headers' includes point one way, and their folders stay small."""

import functools
import graphlib
import re
from collections import Counter
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2] / "include" / "tenon"

# A folder may include itself and the folders of earlier lines.
ORDER = """
    core
    backend data
    graph
    layers
    compose
    losses metrics optimizers
    model
    predict
    train
    report
    store
    callbacks
    mpi
    interop
"""
LEVELS = {folder: level for level, line in enumerate(ORDER.splitlines()) for folder in line.split()}
MOST_FILES = 25

TEXTS = {path.relative_to(ROOT): path.read_text() for path in sorted(ROOT.rglob("*")) if path.is_file()}
INCLUDES = {
    path: [Path(name) for name in re.findall(r'^#include [<"]tenon/(.*)[>"]', text, re.MULTILINE)]
    for path, text in TEXTS.items()
}
DEFINITIONS = [path for path in TEXTS if path.suffix == ".ipp"]


def folder_of(path):
    return path.parts[0] if len(path.parts) > 1 else None


def files_in(*folders):
    return [path for path in TEXTS if folder_of(path) in folders]


def reached_from(path):
    found, pending = set(), [path]
    while pending:
        new = set(INCLUDES.get(pending.pop(), ())) - found
        found |= new
        pending += new
    return found


@functools.cache
def folders_behind(header):
    """A top-level header stands for all that it includes."""
    return {folder_of(header)} if folder_of(header) else set(map(folder_of, reached_from(header))) - {None}


def assert_none(problems):
    assert not problems, "\n" + "\n".join(problems)


def test_every_folder_has_its_place():
    assert set(map(folder_of, TEXTS)) == {*LEVELS, "precompiled", None}


def test_includes_are_spelled_from_the_root():
    """Or the other tests could not see them."""
    assert_none([str(path) for path, text in TEXTS.items() if re.search(r'#include "(?!tenon/)', text)])
    assert_none([f"{path}: {name}" for path in TEXTS for name in INCLUDES[path] if name not in TEXTS])


@pytest.mark.parametrize("folder", LEVELS)
def test_includes_point_one_way(folder):
    allowed = {folder, *(other for other in LEVELS if LEVELS[other] < LEVELS[folder])}
    includes = [(path, header) for path in files_in(folder) for header in INCLUDES[path]]
    assert_none(
        [f"{path} includes {header}" for path, header in includes if folders_behind(header) - allowed]
    )


def test_layers_name_no_backend():
    backend = re.compile(r"\b(Cpu|Cuda|Reference|cpu::|gpu::)\b")
    problems = []
    for path in files_in("layers", "compose"):
        code = re.sub(r'"(\\.|[^"\\\n])*"|//.*', "", TEXTS[path])
        problems += [f"{path} names {name}" for name in backend.findall(code)]
        problems += [
            f"{path} reaches {header}"
            for header in reached_from(path)
            if re.match(r"(backend/)?(cpu|cuda|reference)\b", header.as_posix())
        ]
    assert_none(problems)


def test_includes_form_no_cycle():
    graph = {
        path: [header for header in headers if path.suffix != ".ipp" or header != path.with_suffix(".hpp")]
        for path, headers in INCLUDES.items()
    }
    graphlib.TopologicalSorter(graph).prepare()


def test_folders_are_small():
    sizes = Counter(path.parent for path in TEXTS if path.parent != Path("layers"))
    assert_none([f"{folder} has {size} files" for folder, size in sizes.items() if size > MOST_FILES])


def test_only_its_own_header_includes_a_definition_and_only_when_header_only():
    problems = []
    for path in DEFINITIONS:
        header = path.with_suffix(".hpp")
        ending = f'#if !defined(TENON_PRECOMPILED)\n#include "tenon/{path.as_posix()}"\n#endif\n'
        if not TEXTS.get(header, "").endswith(ending):
            problems.append(f"{header} does not end by including {path}")
        others = [other for other in TEXTS if other != header and folder_of(other) != "precompiled"]
        problems += [f"{other} includes {path}" for other in others if path in INCLUDES[other]]
    assert_none(problems)


def test_each_definition_is_precompiled_once():
    sources = [path for path in files_in("precompiled") if path.suffix == ".cpp"]
    assert {path.parent.name for path in sources} <= {"tenon", "data", "keras", "mpi"}
    counts = Counter(header for path in sources for header in INCLUDES[path])
    assert_none([f"{path} is in {counts[path]} sources" for path in DEFINITIONS if counts[path] != 1])
