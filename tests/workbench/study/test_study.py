import numpy as np
import pytest

from workbench import WorkbenchError
from workbench.plugins.detectors import ADWIN, DDM
from workbench.plugins.learners import HoeffdingTree, Majority, OnDrift
from workbench.plugins.streams import SEA, Drifting, File, Table
from workbench.study import Study, is_study_file

PLAIN = 'streams = [{use = "SEA"}]\nlearners = [{use = "HoeffdingTree"}]\n'


def test_reads_a_study_and_finds_files_beside_it(tmp_path):
    path = tmp_path / "study.toml"
    path.write_text(
        "seeds = [1, 2, 3]\ninstances = 100000\n"
        'streams = [{use = "SEA"}, {use = "File", path = "elec.arff"}]\n'
        'learners = [{use = "HoeffdingTree"}, {use = "AdaptiveRandomForest", members = 5}]\n'
    )
    grid = Study.load(path).grid()
    assert is_study_file(path)
    assert grid.shape == (2, 2, 3)
    assert grid.rows[1].stream.path == tmp_path / "elec.arff"
    assert [learner.name for learner in grid.learners] == ["HoeffdingTree", "AdaptiveRandomForest"]


def test_a_sweep_reaches_nested_plugins_and_leaves_other_learners_alone():
    tree = HoeffdingTree()
    study = Study(
        streams=[SEA()],
        learners=[tree, OnDrift(learner=tree), Majority()],
        sweep={"HoeffdingTree.grace_period": np.array([50, 200])},
    )
    trees = [HoeffdingTree(grace_period=period) for period in (50, 200)]
    learners = study.grid().learners
    assert [each.plugin for each in learners] == [*trees, *(OnDrift(learner=t) for t in trees), Majority()]
    assert learners[1].name == "HoeffdingTree(grace_period=200)"


def test_a_later_setting_applies_only_to_the_plugins_that_have_it():
    sweep = {"OnDrift.detector": [ADWIN(), "DDM"], "ADWIN.delta": [0.1, 0.01]}
    study = Study(streams=[SEA()], learners=[OnDrift()], sweep=sweep)
    detectors = [learner.plugin.detector for learner in study.grid().learners]
    assert detectors == [ADWIN(delta=0.1), ADWIN(delta=0.01), DDM()]
    assert Study.from_toml(study.to_toml()) == study


def test_a_path_or_a_name_narrows_a_sweep():
    study = Study(
        streams=[Drifting(concepts=[SEA(), SEA()], at=[10])],
        learners=[HoeffdingTree(name="v1.0"), HoeffdingTree()],
        sweep={"Drifting.concepts.1.function": [3, 4], "v1.0.grace_period": [7]},
    )
    grid = study.grid()
    assert [[concept.function for concept in row.stream.concepts] for row in grid.rows] == [[1, 3], [1, 4]]
    assert [learner.plugin.grace_period for learner in grid.learners] == [7, 200]


def test_names_need_no_quotes_in_toml_and_an_empty_value_survives_saving():
    study = Study.from_toml(PLAIN + '[sweep]\nPrequential.fading = ["None", 0.9]\nSEA.noise = [0, 0.2]')
    assert [row.evaluator.fading for row in study.grid().rows] == [None, 0.9, None, 0.9]
    assert [row.data_set for row in study.grid().rows] == [0, 0, 1, 1]
    assert Study.from_toml(study.to_toml()) == study


def test_swept_paths_count_from_the_study(tmp_path):
    study = Study(streams=[File(path="a.csv")], learners=[Majority()])
    text = study.to_toml().replace("[sweep]", '[sweep]\n"File.path" = ["b.csv", "c.csv"]')
    rows = Study.from_toml(text, tmp_path).grid().rows
    assert [row.stream.path for row in rows] == [tmp_path / "b.csv", tmp_path / "c.csv"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("seeds = 5", "List the seeds"),
        ('evaluator = {use = "Prequential", window = [10, 20]}', "add a .sweep. table"),
        ("seeds = [1, 1]", "listed twice"),
        ("sweep = {grace_period = [1]}", 'Did you mean "HoeffdingTree.grace_period"'),
        ('sweep = {"HoeffdingTree.grace" = [1]}', 'no setting "grace"'),
        ('sweep = {"HoeffdingTree.grace_period" = [-1]}', "grace_period cannot be -1"),
        ('sweep = {"HoeffdingTree.grace_period" = []}', "no values"),
        ('sweep = {"SEA.noise" = [0, 0.0]}', "same value twice"),
        ('sweep = {"SEA.noise.x" = [0]}', 'no part "x"'),
        (f'sweep = {{"HoeffdingTree.grace_period" = {list(range(1, 3000))}}}', "over 2,000 variants"),
        (f'seeds = {list(range(9000))}\nsweep = {{"Prequential.window" = {list(range(1, 20))}}}', "171,000"),
    ],
    ids=lambda text: text[:20],
)
def test_a_bad_study_is_refused_with_its_cause(text, message):
    with pytest.raises(WorkbenchError, match=message):
        Study.from_toml(PLAIN + text)


def test_a_live_stream_is_refused():
    class Feed(SEA):
        live = True

    with pytest.raises(ValueError, match="workbench write"):
        Study(streams=[Drifting(concepts=[SEA(), Feed()], at=[5])], learners=[Majority()])


def test_tables_in_memory_get_a_row_each():
    tables = [Table(frame={"x": [1, 2], "y": ["u", last]}) for last in "vw"]
    assert Study(streams=tables, learners=[Majority()], seeds=[1]).grid().shape == (2, 1, 1)
