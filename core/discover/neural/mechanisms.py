"""Networks that each model one column from some others: a curve in all its causes at once, plus noise."""

from dataclasses import dataclass
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from core.base.arrays import Flags, Floats, Ints
from core.discover.columns import Columns
from core.neural.layers import Array, Layer, log_loss, new_stack

_COMPONENTS = 3
# In standard deviations of the column.
_LEAST_NOISE = 0.02


class Mechanisms(NamedTuple):
    hidden: Layer
    output: Layer
    # [component, network, 1] for each of the log shares, centres and log spreads of a mixture of normal curves.
    noise: Array


class Targets(NamedTuple):
    """What each network models."""

    column: Array
    yes_no: Array
    # Whether the shape of its noise is learnt. Otherwise it is normal.
    shaped: Array


@dataclass(frozen=True)
class TrainingRows:
    # [row, column]: numbers are standardised, and yes/no columns hold -1 and 1.
    values: Floats
    yes_no: Flags
    shaped: Flags

    @classmethod
    def of(cls, columns: Columns, *, learn_noise: bool) -> "TrainingRows":
        """A learnt density would peak on a value that many rows share, and reward any graph that keeps it sharp."""
        values = np.where(columns.discrete, 2 * columns.values.T - 1, columns.standardised())
        commonest = np.array([np.unique(own, return_counts=True)[1].max() for own in columns.values])
        smooth = commonest <= max(columns.rows / 20, 2)
        return cls(values.astype(np.float32), columns.discrete, smooth & learn_noise)

    def __len__(self) -> int:
        return len(self.values)

    @property
    def width(self) -> int:
        return self.values.shape[1]

    def targets(self, columns: Ints) -> Targets:
        return Targets(columns.astype(np.int32), self.yes_no[columns], self.shaped[columns])


def new_mechanisms(rng: np.random.Generator, networks: int, inputs: int, units: int, spread: float = 0.3) -> Mechanisms:
    hidden, output = new_stack(rng, networks, [inputs, units, 1], 0.1)
    hidden = Layer(hidden.weights * 10 * spread * inputs**0.5, rng.normal(size=hidden.biases.shape).astype(np.float32))
    noise = np.zeros((3, _COMPONENTS, networks, 1), np.float32)
    noise[1] = np.linspace(-0.3, 0.3, _COMPONENTS)[:, None, None]
    return Mechanisms(hidden, output, noise)


def negative_log_likelihood(mechanisms: Mechanisms, values: Array, reads: Array, targets: Targets) -> Array:
    """[network, row]: minus the log-likelihood, up to a constant.

    `values` is [row, input], and begins with the columns. `reads` is [network, input], where 0 hides an input.
    """
    hidden, output = mechanisms.hidden, mechanisms.output
    units = jnp.einsum("rc,ncu->nru", values, hidden.weights * reads[..., None]) + hidden.biases
    expected = (jnp.tanh(units) * output.weights.transpose(0, 2, 1)).sum(axis=2) + output.biases[:, 0]
    actual = values.T[targets.column]
    shaped = targets.shaped[:, None]
    shares, centres, spreads = mechanisms.noise
    centres, spreads = centres * shaped, _LEAST_NOISE + jnp.exp(2 * jnp.where(shaped, spreads, spreads[:1]))
    each = jax.nn.log_softmax(shares, axis=0) - jnp.log(spreads) - ((actual - expected - centres) / spreads) ** 2 / 2
    return jnp.where(targets.yes_no[:, None], log_loss(2 * expected, actual > 0), -jax.nn.logsumexp(each, axis=0))
