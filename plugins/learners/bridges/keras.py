from typing import Annotated, Any, Literal

from pydantic import Field

from workbench.learner import Model
from workbench.plugins.learners.bridges.grouped_model import MiniBatchModel
from workbench.plugins.learners.bridges.keras_network import Network, load_keras
from workbench.plugins.learners.bridges.library import Bridge
from workbench.schema import Schema


class Keras(Bridge):
    """A network of dense layers in Keras, which is an optional extra, trained in mini-batches."""

    needs = "keras"

    hidden: tuple[Annotated[int, Field(ge=1, le=4096)], ...] = Field((64,), max_length=20)
    """The number of units in each hidden layer."""

    learning_rate: float = Field(0.005, gt=0, le=1000)
    """The size of the optimiser's steps."""

    batch_size: int = Field(32, ge=1, le=100_000)
    """How many labelled rows it gathers before it learns from them."""

    epochs: int = Field(1, ge=1, le=1000)
    """How many steps it takes on each mini-batch."""

    activation: Literal["relu", "tanh", "sigmoid", "elu", "gelu"] = "relu"
    """The function that hidden units apply."""

    dropout: float = Field(0.0, ge=0, lt=1)
    """The share of hidden units that is left out at each step."""

    optimiser: Literal["adam", "sgd", "rmsprop", "adagrad"] = "adam"
    """The rule that turns gradients into steps."""

    scale: bool = True
    """Standardise numbers, and a numeric target, by their running mean and deviation."""

    def start(self, schema: Schema, seed: int = 1) -> Model:
        return MiniBatchModel(schema, DenseNetwork(self, seed), self.batch_size)


class DenseNetwork(Network):
    def __init__(self, recipe: Keras, seed: int) -> None:
        super().__init__(seed, recipe.scale, recipe.epochs)
        self.recipe = recipe

    def new_network(self, inputs: int, classes: int) -> tuple[Any, Any]:
        keras, recipe = load_keras(), self.recipe
        layers = [keras.Input((inputs,))]
        for units in recipe.hidden:
            layers.append(keras.layers.Dense(units, recipe.activation))
            if recipe.dropout:
                layers.append(keras.layers.Dropout(recipe.dropout))
        # Spare outputs let most late classes join without a new start.
        layers.append(keras.layers.Dense(2 * classes or 1))
        settings = {"class_name": recipe.optimiser, "config": {"learning_rate": recipe.learning_rate}}
        return keras.Sequential(layers), keras.optimizers.get(settings)
