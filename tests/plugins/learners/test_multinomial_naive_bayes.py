import numpy as np
import pytest
from sklearn.naive_bayes import MultinomialNB

from tests.plugins.learners.gradient.rows import batch_of, late_accuracy, predictions, sparse_batch, topics
from workbench.plugins.learners import MultinomialNaiveBayes


@pytest.mark.parametrize("is_sparse", [False, True])
def test_it_equals_scikit_learn_once_every_word_is_known(is_sparse):
    random = np.random.default_rng(1)
    y, weight = random.integers(0, 3, 100), random.random(100) + 0.5
    x = random.poisson(random.random((3, 12))[y] * 2).astype(float)
    batch = sparse_batch(np.tile(np.arange(12), (100, 1)), x, y, 12, 3) if is_sparse else batch_of(x, y, 3)
    found = predictions(MultinomialNaiveBayes(smoothing=0.5), batch.but(weight=weight))
    for row in range(50, 100, 7):
        peer = MultinomialNB(alpha=0.5).fit(x[:row], y[:row], weight[:row])
        assert found[row] == pytest.approx(peer.predict_proba(x[[row]])[0])


def test_hashed_words_are_learned_and_shown():
    batch = topics()
    assert late_accuracy(MultinomialNaiveBayes(), batch) > 0.95
    model = MultinomialNaiveBayes().build(batch.schema)
    model.step(batch)
    view = model.view().weights
    assert view.weights[:, view.inputs.index("x1")].argmax() == 0


def test_a_negative_number_is_another_word():
    y = np.arange(100) % 2
    assert late_accuracy(MultinomialNaiveBayes(), batch_of(2.0 * y[:, None] - 1, y, 2)) == 1
