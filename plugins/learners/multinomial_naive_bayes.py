import math
from typing import NamedTuple

import numpy as np
from pydantic import Field

from workbench.arrays import Bools, Floats, padded
from workbench.batch import LEARN, PREDICT, Batch, Rows, Sparse
from workbench.compiled import lean_inline_helper, lean_kernel
from workbench.learner import Learner, Model
from workbench.plugins.learners.gradient.encoding_model import EncodingModel
from workbench.plugins.learners.gradient.inputs import NO_SPARSE, Encoder, Inputs, encode, room_for_inputs
from workbench.plugins.learners.gradient.optimisers import check_size
from workbench.plugins.learners.gradient.vectors import add_row, signed
from workbench.schema import Schema
from workbench.views import ModelView


class MultinomialNaiveBayes(Learner):
    """Naive Bayes for counts, such as those of the words in a text.

    McCallum and Nigam (1998). Each number is the count of a word, and each category is a word
    that occurs once. A negative number counts toward a word of its own.
    """

    title = "Multinomial naive Bayes"
    group = "Bayes"
    compiled = takes_sparse = True

    smoothing: float = Field(1.0, ge=1e-9, le=1e9)
    """The count that is added, in each class, to every word seen so far."""

    def start(self, schema: Schema, seed: int = 1) -> Model:
        return WordModel(schema, self.smoothing)


class Words(NamedTuple):
    """Input i is word 2i when it is positive, and word 2i + 1 when it is negative."""

    smoothing: float
    counts: Floats
    """By word and class."""
    evidence: Floats
    """log(1 + count / smoothing), so that predicting takes no logarithm per word."""
    is_known: Bools
    vocabulary: Floats
    """One number: the words known."""
    lengths: Floats
    """The sum of each class's counts."""
    priors: Floats


class WordModel(EncodingModel):
    def __init__(self, schema: Schema, smoothing: float) -> None:
        super().__init__(schema, scales=False)
        tables, is_known = (np.zeros((0, 0)), np.zeros((0, 0))), np.zeros(0, np.bool_)
        self.words = Words(float(smoothing), *tables, is_known, np.zeros(1), np.zeros(0), np.zeros(0))
        self.grow(schema)

    def grow(self, schema: Schema) -> None:
        super().grow(schema)
        old, classes = self.words, schema.outputs
        size = 2 * (len(self.encoder.sources) + len(self.encoder.seen))
        check_size(size * classes)
        self.words = old._replace(
            counts=padded(padded(old.counts, classes, axis=1), size),
            evidence=padded(padded(old.evidence, classes, axis=1), size),
            is_known=padded(old.is_known, size),
            lengths=padded(old.lengths, classes),
            priors=padded(old.priors, classes),
        )

    def process(self, batch: Batch, votes: Floats) -> None:
        inputs, scores = room_for_inputs(self.encoder, batch), np.zeros(votes.shape[1])
        _step(self.words, self.encoder, batch.rows, batch.sparse or NO_SPARSE, inputs, scores, votes)

    def view(self, member: int = 0) -> ModelView:
        """Each word's log chance in a class, less its mean over the classes."""
        words, classes = self.words, np.flatnonzero(self.words.priors)
        if not words.vocabulary[0]:
            return ModelView()
        logs = words.evidence[::2, classes] - np.log(
            words.lengths[classes] / words.smoothing + words.vocabulary
        )
        weights = (logs - logs.mean(axis=1, keepdims=True)) * words.is_known[::2, None]
        dense, listed = np.split(weights, [len(self.encoder.sources)])
        dense[0] = np.log(words.priors[classes]) - np.log(words.priors[classes]).mean()
        return self.view_of(
            dense, listed, [self.schema.classes[code] for code in classes], words.priors.sum()
        )


@lean_kernel
def _step(
    words: Words, encoder: Encoder, rows: Rows, sparse: Sparse, inputs: Inputs, scores: Floats, votes: Floats
) -> None:
    for row in range(len(rows.y)):
        listed = encode(encoder, rows.x, sparse, row, inputs)
        if rows.flags[row] & PREDICT:
            _vote(words, inputs, listed, scores, votes[row])
        if rows.flags[row] & LEARN:
            _count(words, inputs, listed, int(rows.y[row]), rows.weight[row])
            for entry in range(listed):
                encoder.seen[inputs.listed[entry]] += rows.weight[row]


@lean_inline_helper
def _word_at(inputs: Inputs, entry: int) -> tuple[int, float]:
    """The word and count of a row's entry, counting the dense ones first."""
    dense = len(inputs.dense)
    if entry < dense:
        index, value = entry, inputs.dense[entry]
    else:
        index, value = dense + signed(inputs.listed[entry - dense]), inputs.values[entry - dense]
    return 2 * index + (value < 0.0), abs(value)


@lean_inline_helper
def _vote(words: Words, inputs: Inputs, listed: int, scores: Floats, votes: Floats) -> None:
    scores.fill(0.0)
    length, highest = 0.0, -math.inf
    for entry in range(1, len(inputs.dense) + listed):
        word, count = _word_at(inputs, entry)
        if count > 0.0 and words.is_known[word]:
            add_row(words.evidence, word, count, scores, len(scores))
            length += count
    for label in range(len(scores)):
        if words.priors[label] > 0.0:
            total = words.lengths[label] / words.smoothing + max(words.vocabulary[0], 1.0)
            scores[label] -= length * math.log(total)
            highest = max(highest, scores[label])
    for label in range(len(scores)):
        if words.priors[label] > 0.0:
            votes[label] = words.priors[label] * math.exp(max(scores[label] - highest, -600.0))


@lean_inline_helper
def _count(words: Words, inputs: Inputs, listed: int, label: int, weight: float) -> None:
    words.priors[label] += weight
    for entry in range(1, len(inputs.dense) + listed):
        word, count = _word_at(inputs, entry)
        if count > 0.0:
            words.vocabulary[0] += not words.is_known[word]
            words.is_known[word] = True
            words.lengths[label] += weight * count
            words.counts[word, label] += weight * count
            words.evidence[word, label] = math.log(1.0 + words.counts[word, label] / words.smoothing)
