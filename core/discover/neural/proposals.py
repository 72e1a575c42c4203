"""Graphs learnt by gradient descent, with loops squeezed out by an augmented Lagrangian.

Matrices are [effect, cause], since each column's network reads its causes.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from scipy.special import expit

from core.base.arrays import Flags, Floats
from core.base.work import Work
from core.discover.neural.mechanisms import Mechanisms, Targets, TrainingRows, negative_log_likelihood, new_mechanisms
from core.neural.layers import Array, Layer, input_strengths
from core.neural.training import STRETCH, Descent, draw_batches

_BATCH, _UNITS, _RATE = 128, 16, 0.015
# In stretches: the networks first learn with the graph held still, or its early accidents would set.
_WARM_UP, _SQUEEZE = 10, 30
_FIRST, _GROWTH = 1e-4, 1.7
_SPARSITY, _DECAY, _STRONG = 2.0, 0.1, 0.05
_TEMPERATURE, _EDGE_COST, _LIKELY, _CURVES = 0.25, 5.0, 0.5, 4


class Constraints(NamedTuple):
    targets: Targets
    allowed: Array
    required: Array
    rows: float
    # Both are 0 during the warm-up.
    multiplier: float = 0.0
    rho: float = 0.0


class Posterior(NamedTuple):
    """DECI's weights. For each pair: the log odds that it is joined, and that the link points this way."""

    # Each column sends itself and these curves of itself along its arrows. Were only the column hidden, the gradient
    # for an absent arrow would see straight lines alone.
    messages: Layer
    mechanisms: Mechanisms
    joined: Array
    direction: Array


class Proposal(NamedTuple):
    # The weights of the arrows that training ends with, and 0 for the rest.
    graph: Floats
    # The arrows that it favoured at any time after the warm-up.
    favoured: Flags


def by_notears(rows: TrainingRows, allowed: Flags, required: Flags, rng: np.random.Generator, work: Work) -> Proposal:
    """An arrow's weight is how strongly one column's network reads the other (Zheng et al., 2020)."""
    constraints = Constraints(rows.targets(np.arange(rows.width)), allowed, required, float(len(rows)))
    descent = Descent(_notears_loss, new_mechanisms(rng, rows.width, rows.width, _UNITS))
    return _squeezed(
        descent, constraints, lambda: _batches(rows, rng), lambda own: _strengths(own, constraints), _STRONG, work
    )


def by_deci(rows: TrainingRows, allowed: Flags, required: Flags, rng: np.random.Generator, work: Work) -> Proposal:
    """An arrow's weight is its probability under a variational distribution over graphs (Geffner et al., 2022)."""
    constraints = Constraints(rows.targets(np.arange(rows.width)), allowed, required, float(len(rows)))
    even = np.zeros(allowed.shape, np.float32)
    bends = np.tile(np.linspace(-3, 3, _CURVES, dtype=np.float32)[:, None], rows.width)
    mechanisms = new_mechanisms(rng, rows.width, rows.width * (1 + _CURVES), _UNITS, 0.1)
    descent = Descent(_deci_loss, Posterior(Layer(np.full_like(bends, 2), bends), mechanisms, even, even))

    def batches() -> tuple[Floats, Floats]:
        return _batches(rows, rng), rng.logistic(size=(STRETCH, *allowed.shape)).astype(np.float32)

    def probabilities(posterior: Posterior) -> Floats:
        return np.where(required, 1, allowed * expit(_log_odds(posterior, constraints)))

    return _squeezed(descent, constraints, batches, probabilities, _LIKELY, work)


def _batches(rows: TrainingRows, rng: np.random.Generator) -> Floats:
    return rows.values[draw_batches(rng, np.arange(len(rows)), _BATCH)]


def _squeezed(
    descent: Descent[Any],
    constraints: Constraints,
    batches: Callable[[], Any],
    graph_of: Callable[[Any], Floats],
    threshold: float,
    work: Work,
) -> Proposal:
    favoured = np.zeros_like(constraints.allowed)
    for stretch in range(_WARM_UP + _SQUEEZE):
        work.report(stretch / (_WARM_UP + _SQUEEZE))
        if stretch >= _WARM_UP:
            graph = graph_of(descent.weights)
            favoured |= graph > threshold
            rho = _FIRST * _GROWTH ** (stretch - _WARM_UP)
            constraints = constraints._replace(
                multiplier=constraints.multiplier + rho * float(_acyclicity(graph)), rho=rho
            )
        descent.advance(batches(), constraints, _RATE)
    return Proposal(graph * (graph > threshold), favoured)


def _acyclicity(graph: Array) -> Array:
    """0 exactly when there is no cycle. The logarithm keeps a dense graph's value in bounds."""
    xp = graph.__array_namespace__()
    return xp.log1p(xp.trace(xp.linalg.matrix_power(xp.eye(len(graph)) + graph / 32, 32)) - len(graph))


def _augmented_lagrangian(graph: Array, constraints: Constraints) -> Array:
    h = _acyclicity(graph)
    return constraints.multiplier * h + constraints.rho * h**2 / 2


def _strengths(mechanisms: Mechanisms, constraints: Constraints) -> Array:
    return input_strengths(mechanisms.hidden) * constraints.allowed / _UNITS**0.5


def _notears_loss(mechanisms: Mechanisms, values: Array, constraints: Constraints) -> Array:
    strengths = _strengths(mechanisms, constraints)
    fit = negative_log_likelihood(mechanisms, values, constraints.allowed, constraints.targets).mean(axis=1).sum()
    # Without a penalty on the last layer, it would grow to make up for a first that the others shrink.
    sizes = _SPARSITY * (strengths * ~constraints.required).sum() + _DECAY * (mechanisms.output.weights**2).sum()
    return fit + sizes / constraints.rows**0.5 + _augmented_lagrangian(strengths, constraints)


def _log_odds(posterior: Posterior, constraints: Constraints) -> Array:
    """Of each arrow: its pair is joined, and the link points this way, as it must if the other is ruled out."""
    xp = posterior.joined.__array_namespace__()
    joined, direction = posterior.joined + posterior.joined.T, posterior.direction - posterior.direction.T
    against = xp.logaddexp(xp.logaddexp(-joined, -direction), -joined - direction)
    return xp.where(constraints.allowed.T, -against, joined)


def _deci_loss(posterior: Posterior, batch: tuple[Array, Array], constraints: Constraints) -> Array:
    """Minus the evidence lower bound for each row, on one graph drawn by straight-through Gumbel-softmax."""
    values, noise = batch
    odds = jnp.where(constraints.rho > 0, _log_odds(posterior, constraints), 0)
    free, probabilities = constraints.allowed & ~constraints.required, jax.nn.sigmoid(odds)
    soft = jax.nn.sigmoid((odds + noise) / _TEMPERATURE)
    graph = jnp.where(free, soft + jax.lax.stop_gradient((soft > 0.5) - soft), constraints.required)
    curves = jnp.tanh(values[:, None] * posterior.messages.weights + posterior.messages.biases)
    messages = jnp.hstack([values, (curves - curves.mean(axis=0)).reshape(len(values), -1)])
    fit = (
        negative_log_likelihood(posterior.mechanisms, messages, jnp.tile(graph, 1 + _CURVES), constraints.targets)
        .mean(axis=1)
        .sum()
    )
    entropy = jax.nn.softplus(odds) - probabilities * odds
    prior = (free * (_EDGE_COST * probabilities - entropy)).sum() / constraints.rows
    return fit + prior + _augmented_lagrangian(jnp.where(free, probabilities, constraints.required), constraints)
