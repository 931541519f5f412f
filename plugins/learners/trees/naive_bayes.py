import math

from workbench.learner import Learner, Model
from workbench.plugins.learners.trees.core.layout import NAIVE_BAYES
from workbench.plugins.learners.trees.hoeffding_tree import HoeffdingModel
from workbench.schema import Schema
from workbench.views import ModelView


class NaiveBayes(Learner):
    """Treats features as independent within each class: a Gaussian for a number, counts for a category.

    John and Langley, "Estimating continuous distributions in Bayesian classifiers" (1995).
    """

    title = "Naive Bayes"
    group = "Bayes"
    compiled = True

    def start(self, schema: Schema, seed: int = 1) -> Model:
        return NaiveBayesModel(schema, seed)


class NaiveBayesModel(HoeffdingModel):
    """A tree that never splits. Its size is bounded by the schema, so it needs no limit."""

    def __init__(self, schema: Schema, seed: int) -> None:
        super().__init__(schema, seed, grace_period=math.inf, leaves=NAIVE_BAYES, memory_limit=2**62)

    def view(self, member: int = 0) -> ModelView:
        return ModelView()
