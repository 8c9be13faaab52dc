"""examples/keras_to_cpp. What it prints for the fixtures is compared with Keras in interop/keras_test.cpp."""

import json
import math
import os
import random
import re
import subprocess
import zipfile
from pathlib import Path

import pytest

PROGRAM = Path(os.environ["TENON_BUILD"]) / "examples" / "keras_to_cpp"
FIXTURES = Path(__file__).parents[1] / "fixtures" / "keras_files"


def run(*arguments):
    return subprocess.run([PROGRAM, *arguments], capture_output=True, encoding="utf-8", check=False)


def layer(kind, name, *inputs, **config):
    nodes = [[[source, 0, 0, {}] for source in inputs]] if inputs else []
    return {"class_name": kind, "name": name, "config": {"name": name, **config}, "inbound_nodes": nodes}


def dense(name, source, units=4, **config):
    return layer("Dense", name, source, units=units, **config)


@pytest.fixture
def translate(tmp_path):
    """Translates a Functional model of these layers, in the form of Keras 2's to_json()."""

    def apply(*layers, shape=(4,), outputs=None, name="model", dtype="float32", flags=()):
        config = {
            "name": name,
            "layers": [layer("InputLayer", "x", batch_input_shape=[None, *shape], dtype=dtype), *layers],
            "input_layers": [["x", 0, 0]],
            "output_layers": [[last, 0, 0] for last in outputs or [layers[-1]["name"]]],
        }
        model = {"class_name": "Model", "config": config, "keras_version": "2.1.6"}
        (tmp_path / "model.json").write_text(json.dumps(model))
        return run(*flags, tmp_path / "model.json")

    return apply


def bare(source):
    return re.sub(r"\s", "", re.sub("//.*", "", source)).replace(",}", "}")


def code_of(result):
    assert result.returncode == 0, result.stderr
    return bare(result.stdout)


def assert_refused(result, *pieces):
    assert (result.returncode, result.stdout) == (1, "")
    assert all(piece in result.stderr for piece in pieces), result.stderr


@pytest.mark.parametrize(
    ("header", "pattern", "count"),
    [
        ("branches", "*/branches.[hk]*", 7),
        ("attention", "*/attention.[hk]*", 5),
        ("recurrent", "3.15/recurrent.[hk]*", 2),
        ("recurrent_keras2", "2.0/recurrent.h5", 1),
        ("unusual", "3.16/unusual.keras", 1),
    ],
)
def test_fixtures(header, pattern, count):
    expected = bare((FIXTURES / f"{header}.hpp").read_text())
    assert [code_of(run(path)) for path in FIXTURES.glob(pattern)] == [expected] * count


def test_scaled_residuals_are_repeated(translate):
    layers = [dense("s0", "x")]
    for n in range(3):
        layers += [
            dense(f"d{n}", f"s{n}"),
            layer("CustomScaleLayer", f"s{n + 1}", f"s{n}", f"d{n}", scale=0.17),
        ]
    assert "layers{Dense<4>{},repeat<3>(Residual{Dense<4>{},0.17F})}" in code_of(translate(*layers))


def test_the_default_momentum_is_stated(translate):
    layers = layer("BatchNormalization", "a", "x"), layer("LayerNormalization", "b", "a")
    assert "layers{BatchNorm<>{.momentum=0.99F},LayerNorm{}}" in code_of(translate(*layers))


def test_the_longest_model(translate):
    layers = [layer("ReLU", str(n), str(n - 1) if n else "x") for n in range(10_000)]
    assert code_of(translate(*layers[:-1])).count("ReLU{}") == 9999
    assert_refused(translate(*layers), "more than 10000 layers")


def test_options(translate):
    layers = dense("a", "x", 5, trainable=False), layer("Lambda", "b", "a")
    assert_refused(translate(*layers[:1], shape=(None, 4)), "--input")
    code = code_of(translate(*layers, shape=(None, 4), flags=["--input", "9,4", "--up-to", "a", "--main"]))
    assert all(
        piece in code for piece in ("Input<9,4>", "layers{Frozen{Dense<5>{}}}", '{.up_to="a"}', "intmain(")
    )
    assert run().returncode == 2


def test_settings_for_training_alone_are_dropped_only_on_request(translate):
    memory = layer("LSTM", "memory", "x", units=2, recurrent_dropout=0.2)
    assert_refused(translate(memory, shape=(3, 4)), '"memory": recurrent_dropout', "--drop-training-settings")
    for flag in ("--drop-training-settings", "--main"):
        result = translate(memory, shape=(3, 4), flags=[flag])
        assert "// memory. Trains without its recurrent_dropout" in result.stdout

    limit = {"class_name": "MaxNorm", "config": {"max_value": 2}}
    assert_refused(translate(dense("a", "x", kernel_constraint=limit)), "kernel_constraint")
    assert "Frozen" in code_of(translate(dense("a", "x", kernel_constraint=limit, trainable=False)))
    assert_refused(translate(layer("BatchNormalization", "b", "x", synchronized=True)), "synchronized")

    idle = layer("Dropout", "idle", "x", rate=0.5)
    idle["inbound_nodes"][0][0][3] = {"training": False}
    assert_refused(translate(idle), "training=False")

    cell = layer("GRU", "cell", units=2)
    other = layer("GRU", "other", units=2, kernel_regularizer={"class_name": "L2", "config": {"l2": 1.0}})
    both = layer("Bidirectional", "both", "x", layer=cell, backward_layer=other)
    assert_refused(translate(both, shape=(3, 4)), "backward_layer")


def test_initializers_count_when_there_are_no_weights(translate, tmp_path):
    he = {"class_name": "HeNormal", "config": {"seed": None}}
    assert_refused(translate(dense("a", "x", kernel_initializer=he)), '"a": kernel_initializer')
    assert_refused(translate(layer("Normalization", "n", "x", mean=1, variance=2)), '"n": mean and variance')
    for path in (FIXTURES / "3.15/branches.keras", FIXTURES / "3.15/recurrent.keras"):
        with zipfile.ZipFile(path) as archive:
            assert code_of(run(archive.extract("config.json", tmp_path))) == code_of(run(path))


def test_a_configuration_without_a_version_is_dated_by_its_keys(tmp_path):
    with zipfile.ZipFile(FIXTURES / "2.22/recurrent.keras") as archive:
        assert "steepness=0.2F" in code_of(run(archive.extract("config.json", tmp_path)))


@pytest.mark.parametrize("member", zipfile.ZipFile(FIXTURES / "3.16/refused.zip").namelist())
def test_models_from_keras_that_have_no_equal(member, tmp_path):
    with zipfile.ZipFile(FIXTURES / "3.16/refused.zip") as archive:
        (tmp_path / "m").write_bytes(archive.read(member))
    result = run("--main", tmp_path / "m")
    assert_refused(result, "the layer")
    assert member.split("/")[0] in result.stderr.removeprefix(f"error: {tmp_path}")


@pytest.mark.parametrize("value", [None, False, 0, [], {}, [[False]]])
def test_nothing_unknown_is_passed_over(value, tmp_path):
    """Adds a key to each dictionary of a real model in turn: its layers, calls, policies and regularizers."""
    models = [
        json.loads(zipfile.Path(FIXTURES / f"3.15/{name}.keras", "config.json").read_text())
        for name in ("recurrent", "branches")
    ]

    def dictionaries(node, key=""):
        # These record how Keras built the model, and follow from the rest.
        if key in ("build_config", "compile_config", "args") or not isinstance(node, dict | list):
            return
        if isinstance(node, dict):
            yield node
        for inner, child in node.items() if isinstance(node, dict) else enumerate(node):
            if not str(inner).endswith("_initializer"):
                yield from dictionaries(child, inner)

    places = [(model, place) for model in models for place in dictionaries(model)]
    assert len(places) > 100
    for model, place in places if value is None else random.Random(repr(value)).sample(places, 5):
        place["novelty"] = value
        (tmp_path / "m").write_text(json.dumps(model))
        assert_refused(run("--main", tmp_path / "m"), '"novelty"')
        del place["novelty"]


def test_settings_count_only_for_the_classes_that_have_them(translate):
    assert_refused(translate(layer("Flatten", "f", "x", activation="relu")), '"activation"')
    assert_refused(translate(dense("a", "x", input_dim=3, keepdims=False)), '"input_dim"')
    assert_refused(translate(layer("LayerNormalization", "n", "x", epsilon=None)), '"epsilon" = None')
    assert_refused(translate(dense("a", "x", activation="gelu")), '"gelu" is a custom function')
    penalty = {"class_name": "L2", "config": {"l2": 1.0}}
    heads = layer("MultiHeadAttention", "h", "x", "x", num_heads=1, key_dim=2, activity_regularizer=penalty)
    assert_refused(translate(heads, shape=(3, 4)), '"h": activity_regularizer')


def test_a_layer_twice_in_a_sequential_model(tmp_path):
    twice = [layer("Dense", "d", units=4, batch_input_shape=[None, 4])] * 2
    (tmp_path / "m").write_text(json.dumps({"class_name": "Sequential", "config": twice}))
    assert_refused(run(tmp_path / "m"), '"d"', "share no weights")


def test_an_input_of_integers(translate):
    assert "layers{Truncate{},Dense<4>{}}" in code_of(translate(dense("a", "x"), dtype="uint8"))
    tokens = layer("Embedding", "e", "x", input_dim=5, output_dim=2)
    assert "layers{Embedding<5,2>{}}" in code_of(translate(tokens, dtype="int32"))


def test_json_as_python_and_editors_write_it(translate, tmp_path):
    result = translate(layer("ReLU", "NaN-Infinity", "x", max_value=math.inf), name='"NaN\\')
    assert "layers{ReLU{}};  // NaN-Infinity" in result.stdout
    model = json.loads((tmp_path / "model.json").read_text())
    text = json.dumps(model | {"compile_config": {"a": math.nan, "b": -math.inf}})
    for form in (text, json.dumps(text), "\ufeff\r\n" + text):
        (tmp_path / "saved").write_text(form, encoding="utf-8")
        assert run(tmp_path / "saved").stdout == result.stdout
    for value in (math.nan, -math.inf):
        assert_refused(translate(layer("ReLU", "r", "x", max_value=value)), f'"max_value" = {value}')


def test_what_has_no_equal_is_refused_by_name(translate):
    assert_refused(translate(layer("Lambda", "twice", "x", function="...")), '"twice"', "Lambda")
    assert_refused(translate(layer("Capsule", "mine", "x")), '"mine"', "Capsule")
    assert_refused(translate(dense("mine", "x") | {"module": "my_layers"}), '"mine"', "custom class")
    assert_refused(translate(dense("odd", "x", temperature=2)), '"odd"', "temperature")
    assert_refused(
        translate(layer("Embedding", "e", "x", input_dim=5, output_dim=2, mask_zero=True)), "mask_zero"
    )
    assert_refused(translate(dense("a", "x"), dense("b", "x"), outputs="ab"), "one output")
    assert_refused(translate(dense("a", "b"), dense("b", "a")), "depends on itself")
    crossed = dense("a", "x"), layer("Add", "b", "a", "x"), layer("Add", "c", "a", "b")
    assert_refused(translate(*crossed), '"a"', "must nest")
    shared = dense("a", "x")
    shared["inbound_nodes"].append([["a", 0, 0, {}]])
    assert_refused(translate(shared), '"a"', "share no weights")


def test_names_and_values_cannot_become_code(translate):
    name = 'a\n#error */ "); é ??/ \\'
    result = translate(dense(name, "x"), name=name, flags=["--main", "--up-to", name])
    assert result.stdout.isascii()
    assert "#error" not in result.stdout
    assert not re.search(r"(\\|\?\?/)\s*$", result.stdout, re.MULTILINE)
    assert "namespacekeras_a_error{" in code_of(result)
    for key in ("units", "activation", "use_bias"):
        assert_refused(translate(layer("Dense", "d", "x", **{"units": 1, key: "1>{}; evil()"})), key)
    assert_refused(translate(layer("Rescaling", "r", "x", scale=1e300)), "scale")


def test_an_archive_that_was_packed_again(tmp_path):
    path = FIXTURES / "3.15/branches.keras"
    with zipfile.ZipFile(path) as old, zipfile.ZipFile(tmp_path / "new", "w", zipfile.ZIP_DEFLATED) as new:
        for member in old.namelist():
            new.writestr(member, old.read(member))
    assert code_of(run(tmp_path / "new")) == code_of(run(path))


def test_broken_files(tmp_path):
    for name in ("3.15/branches.keras", "2.2/branches.h5"):
        (tmp_path / "cut").write_bytes((FIXTURES / name).read_bytes()[:-100])
        assert_refused(run(tmp_path / "cut"), str(tmp_path / "cut"), "truncated")
    assert_refused(run(FIXTURES / "3.15/branches.weights.h5"), "only weights")
    for config in ("{", "[]", '{"class_name": "Sequential", "config": 3}', "[" * 100_000 + "]" * 100_000):
        with (
            zipfile.ZipFile(FIXTURES / "3.15/branches.keras") as good,
            zipfile.ZipFile(tmp_path / "bad", "w") as bad,
        ):
            for member in good.namelist():
                bad.writestr(member, config if member == "config.json" else good.read(member))
        assert_refused(run(tmp_path / "bad"), "configuration")
