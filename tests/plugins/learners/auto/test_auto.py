import numpy as np
import pytest

from tests.plugins.learners.gradient.rows import batch_of, late_accuracy, late_error, predictions, topics
from workbench import run
from workbench.batch import PREDICT
from workbench.learner import Learner, Model
from workbench.plugins.evaluators import Prequential
from workbench.plugins.learners import Auto
from workbench.plugins.learners.auto.auto import _families
from workbench.plugins.learners.auto.context import ChangeModel
from workbench.plugins.learners.auto.stack import Seat, Stack
from workbench.plugins.streams import File

BEST_OF_MOA = {
    "elecNormNew.arff": 90.05,
    "weather.csv": 79.53,
    "pendigits.arff": 98.17,
    "soybean.arff": 89.61,
}
BEST_MEAN_OF_MOA = 87.78


class _Echo(Learner):
    """Votes for the class that one feature names, or gives that feature as the number."""

    tasks = ("classification", "regression")
    column: int

    def start(self, schema, seed=1):
        return EchoModel(schema, self.column)


class EchoModel(Model):
    def __init__(self, schema, column):
        super().__init__(schema)
        self.column = column

    def process(self, batch, votes):
        said = batch.x[:, [self.column]]
        votes[:] = said if self.schema.task == "regression" else said == np.arange(votes.shape[1])


def stacked(batch):
    seats = [Seat(str(column), _Echo(column=column)) for column in range(batch.x.shape[1])]
    return Stack(batch.schema, seats, recent_labels=False, seed=1).step(batch)


def runs(rows=1500, length=15):
    """Labels in runs, and a feature that says a little."""
    random = np.random.default_rng(1)
    y = np.repeat(random.integers(0, 2, rows // length), length)
    return batch_of(y[:, None] + random.normal(size=(rows, 1)), y, 2)


def test_the_stacker_follows_whichever_member_is_right():
    x = np.random.default_rng(2).integers(0, 4, (4000, 5))
    y = np.where(np.arange(4000) < 2000, x[:, 0], x[:, 3])
    is_right = stacked(batch_of(x, y, 4)).argmax(axis=1) == y
    assert is_right[100:2000].all()
    assert is_right[2500:].all()


def test_the_stacker_finds_the_least_squares_blend():
    random = np.random.default_rng(3)
    y, deviations = random.normal(5e5, 1000, 4000), np.array([100, 200, 200, 5000])
    found = stacked(batch_of(y[:, None] + random.normal(size=(4000, 4)) * deviations, y))[:, 0]
    assert np.std((found - y)[1000:]) < 1.05 * np.sum(deviations**-2.0) ** -0.5


def test_members_are_judged_by_what_they_said_on_arrival():
    x = np.random.default_rng(4).integers(0, 2, (2000, 2))
    batch = batch_of(x, x[:, 0], 2)
    plan = Prequential(delay=20).start(batch.schema).plan(batch)[0]
    is_predicted = plan.batch.flags & PREDICT > 0
    # When a label is due, the two members change places.
    rows = plan.batch.but(x=np.where(is_predicted[:, None], plan.batch.x, plan.batch.x[:, ::-1]))
    assert (stacked(rows).argmax(axis=1) == plan.truth)[is_predicted][500:].all()


def test_recent_labels_help_only_when_they_may_be_seen():
    batch = runs()
    assert late_accuracy(Auto(), batch) > 0.93
    plan = Prequential(delay=200).start(batch.schema).plan(batch)[0]
    is_right = (predictions(Auto(), plan.batch).argmax(axis=1) == plan.truth)[plan.batch.flags & PREDICT > 0]
    assert 0.6 < is_right[750:].mean() < 0.75  # The feature alone allows 69%.
    model = Auto(recent_labels=False).build(batch.schema)
    assert not any("last" in title for title in model.view().members)


def test_a_stale_label_is_not_trusted():
    batch = runs(3000, length=50)
    model = Auto().build(batch.schema)
    model.step(batch.slice(0, 2000))
    later = batch.slice(2000, 3000)
    votes = model.step(later.but(y=np.full(1000, np.nan), flags=np.full(1000, PREDICT, np.uint8)))
    assert (votes.argmax(axis=1) == later.y).mean() > 0.6


def test_whether_rows_are_scored_does_not_change_what_is_learned():
    batch = runs(300)
    unscored = batch.but(flags=np.where(np.arange(300) < 200, batch.flags & ~np.uint8(PREDICT), batch.flags))
    assert np.array_equal(predictions(Auto(), batch)[200:], predictions(Auto(), unscored)[200:])


def test_a_random_walk_is_followed():
    random = np.random.default_rng(5)
    x = random.normal(size=(2000, 2))
    y = 5e5 + np.cumsum(random.normal(size=2000)) + 10 * x[:, 0]
    assert late_error(Auto(), batch_of(x, y)) < 1.3  # The walk's own steps give 0.8.


@pytest.mark.parametrize("width", [2**18, 200])
def test_sparse_rows(width):
    assert late_accuracy(Auto(), topics(600, width)) > (0.95 if width > 200 else 0.7)


def test_every_member_can_be_inspected():
    batch = runs(300)
    model = Auto().build(batch.schema)
    model.step(batch)
    views = {title: model.view(number) for number, title in enumerate(model.view().members)}
    assert views["Forest"].tree is not None
    assert views["Linear with last row"].weights.inputs[:4] == ["(bias)", "n0", "change in n0", "last y = v0"]
    assert views["Neighbours"].importance == {"n0": 1}


def test_it_beats_the_best_of_moa(public_file):
    found = {
        name: 100 * run(File(path=public_file(name)), Auto()).summary["accuracy"].iloc[0]
        for name in BEST_OF_MOA
    }
    assert all(found[name] > best - 1.5 for name, best in BEST_OF_MOA.items())
    assert np.mean(list(found.values())) > BEST_MEAN_OF_MOA + 2


@pytest.mark.parametrize("classes", [2, 0])
def test_the_families_that_are_compiled_ahead_cover_every_member(classes):
    def kinds(models):
        return {
            type(part) for model in models for part in (model, *model.nested()) if isinstance(part, Model)
        }

    x = np.zeros((2, 1))
    schema = (batch_of(x, np.zeros(2), classes) if classes else batch_of(x, np.zeros(2))).schema
    ahead = kinds(start(schema) for family in _families(schema.task) for start in family)
    assert kinds([Auto().build(schema)]) - ahead <= {ChangeModel}  # That one has no kernel.
