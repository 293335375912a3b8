import json
from pathlib import Path

import pytest

from regtool.config import changed, dump_config, load_config, parse_assignments, parse_config, resolve_key
from regtool.config.changes import as_options, short_key
from regtool.config.json_schema import json_schema
from regtool.config.keys import all_keys
from regtool.config.values import given_error
from tests.helpers import MOONS, refusal, write

DATA = "data:\n  path: d.csv\n"


def load(text, *assignments):
    return load_config(write("config.yaml", text), parse_assignments(assignments))


def test_only_data_is_required_and_every_regularizer_is_off():
    config = load(DATA)
    assert (config.network.hidden, config.training.epochs, config.training.batch_size) == ((256, 128), 50, 128)
    penalties = config.regularization
    assert (penalties.lambd, config.keep_probs, penalties.early_stopping) == (0, (1, 1), None)
    assert not penalties.augmentation.active


def test_values_are_read_as_people_mean_them():
    config = load(
        DATA + "  target: no\n  missing: [-200, 007]\ntraining: {learning_rate: 1e-3, epochs: 010}\nname: 1.50"
    )
    assert (config.training.learning_rate, config.training.epochs, config.data.target) == (0.001, 10, "no")
    assert (config.data.missing, config.name) == (("-200", "007"), "1.50")


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ("regularization:\n  keep_porb: 0.5", ["line 4", "keep_porb", "mean keep_prob"]),
        ("keep_porb: 0.5", ["line 3", "regularization.keep_prob"]),
        ("regularization:\n  augmentation:\n    rotat: 5", ["line 5", "mean rotate"]),
        ("training:\n  lambda: 1", ["line 4", "regularization.lambda"]),
        ("regularization:\n  dropout: 0.2", ["line 4", "keep_prob: 0.8"]),
        ("regularization:\n  keep_prob: 0", ["line 4", "greater than 0", "such as 0.8"]),
        ("regularization:\n  keep_prob: [0.5, 1.5]", ["line 4", "1.5", "at most 1"]),
        ("regularization:\n  keep_prob: [1, 1, 1]", ["line 4", "3 values", "2 hidden layers", "[0.5, 0.8]"]),
        ("regularization:\n  l1: 1\nregularization:\n  l1: 2", ["line 5", "line 3"]),
        ("regularization:\n  lambda: 1\n  lambd: 2", ["line 5", "line 4"]),
        ("regularization:\n  lambda: yes", ["line 4", "'yes'", "a number"]),
        ("regularization:\n  lambda: true", ["line 4", "a number"]),
        ("regularization:\n  lambda: 0,7", ["line 4", "comma"]),
        ("regularization:\n  lambda: .nan", ["line 4", "a number"]),
        ("regularization:\n  early_stopping: 5", ["line 4", "patience"]),
        ("training:\n  batch_size: all", ["line 4", "whole number or 'full'"]),
        ("training:\n  optimizer: adamw", ["line 4", "'adam'"]),
        ("training:\n\tepochs: 5", ["line 4", "tabs"]),
        ("network:\n  hidden: [1, 2", ["line 4", "not valid YAML"]),
        ("diagnosis:\n  tolerance: 2", ["line 4", "ambiguous", "2%"]),
        ("  split: [60, 20, 30]", ["line 3", "110"]),
        ("  generate: {kind: moons}", ["either path or generate"]),
        ("  folds: 5\n  dev_path: e.csv", ["line 3", "folds"]),
        ("seed: !!python/object/apply:os.getcwd []", ["line 3", "not allowed"]),
        ("seed: &a [*a]", ["aliases"]),
        ("seed: " + "[" * 5000, ["not a YAML file"]),
    ],
)
def test_a_mistake_is_named_with_its_line_and_its_fix(text, parts):
    message = refusal(load, DATA + text)
    assert message.startswith("config.yaml")
    assert all(part in message for part in parts), message


def test_an_alias_bomb_and_a_huge_file_are_refused():
    levels = "".join(f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 15))
    assert "aliases" in refusal(load, "a0: &a0 [x]\n" + levels)
    merges = "".join(f"  - &a{n} {{<<: [{', '.join([f'*a{n - 1}'] * 9)}]}}\n" for n in range(1, 15))
    assert "aliases" in refusal(load, "a:\n  - &a0 {x: 1}\n" + merges)
    assert "1,000,000 bytes" in refusal(load, DATA + "#" * 1_000_000)


def test_merges_work_and_own_keys_win():
    config = load(DATA + "training:\n  <<: {epochs: 3, batch_size: 7}\n  epochs: 9")
    assert (config.training.epochs, config.training.batch_size) == (9, 7)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_any_usual_encoding_and_line_end(encoding):
    path = write("c.yaml", (DATA + "  target: Größe\n").replace("\n", "\r\n"), encoding)
    assert load_config(path).data.target == "Größe"


def test_paths_start_from_the_config_but_in_set_from_the_working_directory():
    config = load_config(write("sub/c.yaml", DATA), parse_assignments(["test_path=[t] #1.csv"]))
    assert (config.data.path, config.data.test_path) == (Path.cwd() / "sub/d.csv", Path.cwd() / "[t] #1.csv")


def test_set_takes_last_parts_layers_and_sections_that_are_off():
    config = load(DATA, "lambd=2", "keep_prob.2=0.5", "patience=3", "noise=0.1", "hidden.1=9", "types.a.b=date")
    assert (config.regularization.lambd, config.keep_probs, config.network.hidden) == (2, (1, 0.5), (9, 128))
    assert (config.regularization.early_stopping.patience, config.regularization.augmentation.noise) == (3, 0.1)
    assert config.data.types == {"a.b": "date"}


@pytest.mark.parametrize(
    ("assignment", "part"),
    [
        ("keep_porb=0.5", "keep_prob"),
        ("dropout=0.3", "keep_prob: 0.7"),
        ("lambda", "KEY=VALUE"),
        ("lambda=-1", "--set: regularization.lambda"),
        ("keep_prob.3=0.5", "2 hidden layers"),
    ],
)
def test_mistakes_in_set(assignment, part):
    assert part in refusal(load, DATA, assignment)


def test_every_short_key_leads_back_and_only_noise_is_shared():
    assert all(resolve_key(short_key(key)) == key for key in all_keys())
    assert [key for key in all_keys() if "." in short_key(key)] == ["data.generate.noise"]


def test_changes_survive_the_command_line():
    changes = {"network.hidden": [3, 4], "regularization.lambda": 1e-5, "data.drop": ["a b", "no", "1e3", "x, y"]}
    changes |= {"regularization.early_stopping": {"patience": 2}, "data.separator": ","}
    base = parse_config(MOONS)
    assert changed(base, parse_assignments(as_options(changes)[1::2])) == changed(base, changes)


def test_a_dumped_config_reloads_equal():
    config = load(DATA + "  target: '1e3'\n  labels: {'1': yes, é: '007'}\n  drop: [3, '3', 'null']", "human_error=2%")
    assert load(dump_config(config)) == config


def test_error_rates():
    assert (given_error("2%", "x"), given_error("0.02", "x"), given_error(2, "x", regression=True)) == (0.02, 0.02, 2)
    assert "ambiguous" in refusal(given_error, "2", "x")
    assert "between" in refusal(given_error, "120%", "x")
    assert "RMSE" in refusal(given_error, "2%", "x", regression=True)


def test_the_json_schema_has_every_key():
    text = json.dumps(json_schema())
    assert all(f'"{key.rpartition(".")[2]}"' in text for key in all_keys())
