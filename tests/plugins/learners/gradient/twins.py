"""Slow, obvious versions of the gradient learners."""

import numpy as np


class SlowOptimiser:
    def __init__(self, rule, rate, l1=0.0, l2=0.0):
        self.rule, self.rate, self.l1, self.l2 = rule, rate, l1, l2
        self.velocity = self.squares = self.steps = 0

    def stepped(self, weights, gradient):
        """The first column of the weights holds the biases."""
        penalised = np.arange(weights.shape[1]) > 0
        gradient = gradient + self.l2 * weights * penalised
        direction, rate, repeats = gradient, self.rate, 1
        self.steps += 1
        if self.rule == "momentum":
            direction = self.velocity = 0.9 * self.velocity + gradient
            repeats = 10
        elif self.rule == "adagrad":
            self.squares = self.squares + gradient**2
            rate = rate / (np.sqrt(self.squares) + 1e-8)
        elif self.rule == "adam":
            direction = self.velocity = 0.9 * self.velocity + 0.1 * gradient
            self.squares = 0.999 * self.squares + 0.001 * gradient**2
            rate *= np.sqrt(1 - 0.999**self.steps) / (1 - 0.9**self.steps) / (np.sqrt(self.squares) + 1e-8)
        moved = weights - rate * direction
        return np.sign(moved) * np.maximum(np.abs(moved) - repeats * rate * self.l1 * penalised, 0)


def linear_scores(x, y, slope_of, optimiser):
    """Each row's score before it is learned. `slope_of` takes the score, the label and the inputs."""
    weights, scores = np.zeros((1, x.shape[1] + 1)), []
    for inputs, label in zip(np.column_stack([np.ones(len(x)), x]), y, strict=True):
        scores.append(weights[0] @ inputs)
        weights = optimiser.stepped(weights, slope_of(scores[-1], label, inputs) * inputs[None])
    return np.array(scores)


def standardised_by_earlier_rows(x):
    """Clipped at 3 + √n deviations."""
    scaled = np.zeros_like(x)
    for row in range(2, len(x)):
        limit = 3 + np.sqrt(row)
        scaled[row] = np.clip((x[row] - x[:row].mean(axis=0)) / x[:row].std(axis=0), -limit, limit)
    return scaled


def sigmoid(score):
    return 1 / (1 + np.exp(-score))


def softmax(scores):
    return np.exp(scores) / np.exp(scores).sum()


def network_outputs(layers, inputs, activation):
    """Each layer is a table with a row per unit, led by its bias."""
    for layer in layers[:-1]:
        inputs = activation(layer[:, 0] + inputs @ layer[:, 1:].T)
    return layers[-1][:, 0] + inputs @ layers[-1][:, 1:].T


def numeric_gradient(loss, table):
    gradient = np.zeros_like(table)
    for cell in np.ndindex(table.shape):
        value = table[cell]
        table[cell] = value + 1e-6
        above = loss()
        table[cell] = value - 1e-6
        gradient[cell] = (above - loss()) / 2e-6
        table[cell] = value
    return gradient
