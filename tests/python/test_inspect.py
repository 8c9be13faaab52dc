"""examples/inspect must say of a file what NumPy and Pillow say, in strict JSON."""

import json
import os
import struct
import subprocess
import zipfile
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

INSPECT = Path(os.environ["TENON_BUILD"]) / "examples" / "inspect"
FIXTURES = Path(__file__).parents[1] / "fixtures" / "formats"


def run(*arguments):
    return subprocess.run([INSPECT, *arguments], capture_output=True, encoding="utf-8", check=False)


def describe(path):
    result = run("--json", path)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout, parse_constant=pytest.fail)


def assert_describes(entry, array):
    assert (entry["dtype"], tuple(entry["shape"])) == (array.dtype.name, array.shape)
    np.testing.assert_array_equal(np.array(entry["head"], array.dtype), array.ravel()[:8])


@pytest.mark.filterwarnings("ignore:Reading `.npy` or `.npz` file required additional header parsing")
@pytest.mark.parametrize("name", ["grids", "mixed", "deflated", "zip64", "empty", "weights_v1"])
def test_archives(name):
    path = FIXTURES / f"{name}.npz"
    entries = describe(path)["arrays"]
    with np.load(path) as arrays:
        assert [entry["name"] for entry in entries] == list(arrays)
        for entry in entries:
            if entry["name"] in ("object", "structured", "complex", "string"):
                assert f"{entry['name']} dtype" in entry["error"]
            else:
                assert_describes(entry, arrays[entry["name"]])


def test_odd_names_and_values(tmp_path):
    name = 'a "quoted"\n\\ é'
    np.savez(tmp_path / "a.npz", **{name: np.array([np.nan, -np.inf, np.inf])})
    (entry,) = describe(tmp_path / "a.npz")["arrays"]
    assert (entry["name"], entry["head"]) == (name, ["NaN", "-Infinity", "Infinity"])


def test_content_decides_the_format(tmp_path):
    grid = np.arange(6, dtype=np.int16).reshape(2, 3)
    expected = {
        "grid.npy": grid.astype(np.int64),
        "grid.idx.gz": grid,
        "table.csv": np.loadtxt(FIXTURES / "table.csv", delimiter=",", skiprows=1),
        "photo.png": np.asarray(Image.open(FIXTURES / "photo.png")),
        "baseline.jpg": np.asarray(Image.open(FIXTURES / "baseline.jpg")),
    }
    for name, array in expected.items():
        (tmp_path / "data").write_bytes((FIXTURES / name).read_bytes())
        assert_describes(describe(tmp_path / "data")["arrays"][0], array)


def test_records(tmp_path):
    features = ["floats", "image", "integers", "label", "strings"]
    for name in ("examples", "examples_gzip", "examples_zlib"):
        assert describe(FIXTURES / f"{name}.tfrecord") == {"records": 3, "features": features}
    assert describe(FIXTURES / "sequence.tfrecord") == {"records": 1, "features": ["id", "ragged", "steps"]}
    (tmp_path / "empty.tfrecord").touch()
    assert describe(tmp_path / "empty.tfrecord") == {"records": 0, "features": []}


def test_text_for_people():
    assert "shape: [2,3]" in run(FIXTURES / "grid.npy").stdout
    assert "3 records" in run(FIXTURES / "examples.tfrecord").stdout


def test_unreadable_files_fail_with_a_message(tmp_path):
    np.savez(tmp_path / "crc.npz", good=np.zeros(3), bad=np.full(100, ord("q"), np.uint8))
    (tmp_path / "crc.npz").write_bytes(
        (tmp_path / "crc.npz").read_bytes().replace(b"q" * 100, b"q" * 99 + b"r")
    )
    np.save(tmp_path / "complex.npy", np.array([1j]))
    (tmp_path / "empty.npy").touch()
    (tmp_path / "cut.tfrecord").write_bytes((FIXTURES / "examples.tfrecord").read_bytes()[:-1])
    (tmp_path / "unknown").write_bytes(bytes(range(256)))
    for path in [*tmp_path.iterdir(), tmp_path / "absent", tmp_path]:
        result = run("--json", path)
        assert result.returncode == 1
        assert str(path) in result.stderr


def test_headers_that_claim_too_much(tmp_path):
    with (tmp_path / "a.npy").open("wb") as file:
        np.lib.format.write_array_header_1_0(
            file, {"descr": "<f8", "fortran_order": False, "shape": (2**32,)}
        )
    with zipfile.ZipFile(tmp_path / "a.npz", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.write(tmp_path / "a.npy", "a.npy")
    (tmp_path / "a.idx").write_bytes(struct.pack(">4B3I", 0, 0, 8, 3, 2**20, 2**10, 2**10))
    jpeg = (FIXTURES / "baseline.jpg").read_bytes()
    (tmp_path / "a.jpg").write_bytes(
        jpeg.replace(struct.pack(">B2H", 8, 5, 7), struct.pack(">B2H", 8, 60000, 60000))
    )
    for path in tmp_path.iterdir():
        assert ("over the limit" if path.suffix == ".jpg" else "but at most") in run(path).stderr


def test_tables_of_any_types(tmp_path):
    lines = [
        "Report;;;",
        "day;port;fare;alone",
        "31.01.2024;S;7,25;yes",
        "01.02.2024;;;no",
        "02.02.2024;S;8;no",
    ]
    (tmp_path / "t.csv").write_text("\r\n".join([*lines, ";;;"]), encoding="utf-16")
    (entry,) = describe(tmp_path / "t.csv")["arrays"]
    assert (entry["shape"], entry["head"][:4]) == ([3, 4], ["2024-01-31", "S", 7.25, True])
    assert entry["fields"] == [
        {"name": "day", "type": "date", "missing": 0, "min": "2024-01-31", "max": "2024-02-02"},
        {"name": "port", "type": "category", "missing": 1, "distinct": 1, "categories": {"S": 2}},
        {"name": "fare", "type": "number", "missing": 1, "min": 7.25, "max": 8},
        {"name": "alone", "type": "boolean", "missing": 0, "min": False, "max": True},
    ]
    assert entry["skipped"] == [{"line": 1, "reason": "title"}, {"line": 6, "reason": "empty row"}]
    assert '1 missing  1 distinct: "S" (2)' in run(tmp_path / "t.csv").stdout


@pytest.mark.parametrize(
    ("text", "asked", "flags", "shape"),
    [
        ("0,1\n5,6\n", "header", ["--header", "true"], [1, 2]),
        ("0,1\n5,6\n", "header", ["--header", "false"], [2, 2]),
        ("t,x\ns,m\n1,2\n", "ignore_lines", ["--ignore-lines", "2"], [1, 2]),
        ("1,2\n#3,4\n", "comments", ["--comments", "true"], [1, 2]),
        ("a b\nr 1 2\n", "row_names", ["--row-names", "true"], [1, 2]),
        ("n,x\na,1\nTotal,1\n", "total_row", ["--total-row", "false"], [2, 2]),
        ("t\n01/02/2024\n", "day_first", ["--day-first", "true"], [1, 1]),
        ("a;b\n1,234;5\n", "decimal", ["--decimal", ",", "--delimiter", ";"], [1, 2]),
        ("x\n1\n2\nmany\n", "codes", ["--category", "x"], [3, 1]),
    ],
)
def test_a_flag_settles_an_ambiguous_table(tmp_path, text, asked, flags, shape):
    (tmp_path / "t.csv").write_text(text)
    assert f"TableOptions::{asked}" in run(tmp_path / "t.csv").stderr
    assert json.loads(run("--json", *flags, tmp_path / "t.csv").stdout)["arrays"][0]["shape"] == shape
    assert "takes no table options" in run(*flags, FIXTURES / "grid.npy").stderr


def test_flags_may_be_repeated(tmp_path):
    (tmp_path / "t.csv").write_text('x,"y,z"\ns,m\n1,2\ns,m\ns,m\n3,4\n')
    flags = ["--ignore-lines", "2,4", "--ignore-lines=5", "--category", "x", "--category", "y,z"]
    (entry,) = json.loads(run("--json", *flags, "--", tmp_path / "t.csv").stdout)["arrays"]
    assert (entry["shape"], [field["type"] for field in entry["fields"]]) == ([2, 2], ["category"] * 2)


@pytest.mark.parametrize("flags", ["--header maybe", "--delimiter ab", "--ignore-lines 2,", "another.csv"])
def test_bad_flags(flags):
    result = run(*flags.split(), FIXTURES / "table.csv")
    assert (result.returncode, result.stdout) == (2, "")
    assert "--help" in result.stderr
