"""The search's inner loops. They share a file because numba renews cached code only when its own file changes.

An order of the columns gives a graph: each column takes its parents from those before it. `terms[child, parent]` is
how many of the parent's features the child uses: 0 for no arrow, the parent's `line` for a straight one, more for a
curve. A cost is a negative log-likelihood plus a price for each parameter. As in GIES (Hauser and Bühlmann, 2012), a
column's cost leaves out the rows in which it was set by hand.
"""

from math import exp, log, sqrt
from typing import Any, NamedTuple

import numpy as np
from numba import njit

from core.base.arrays import Flags, Floats, Ints

# Nothing here allocates, and counting references to the arrays would take most of the time.
_OPTIONS: dict[str, Any] = {"fastmath": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
entry = njit(cache=True, nogil=True, **_OPTIONS)
_UNSEEN: dict[str, Any] = {**_OPTIONS, "no_cpython_wrapper": True}
inner = njit(**_UNSEEN)
# A call passes every array of the tuples below, which costs more than the smallest functions do.
inlined = njit(forceinline=True, **_UNSEEN)

MOST_FEATURES = 96
BINS = 640
TINY = 1e-7
TIE = 1e-4
BY_HAND = 255
# A normal kernel over bins half a bandwidth wide.
_KERNEL = np.exp(-0.5 * (np.arange(-6, 7) / 2) ** 2)


class SearchProblem(NamedTuple):
    grams: Floats  # the features' covariances: over all rows, then without those in which some column was set
    gram_of: Ints  # which of them explains each column
    rows: Floats  # and how many rows that has
    start: Ints  # each column's first feature
    line: Ints  # how many features make it a straight-line cause
    widest: Ints  # how many make it the most curved cause
    response: Ints  # the feature on which the shape of its noise is judged
    discrete: Flags
    shaped: Flags  # the numbers whose noise may take any shape
    allowed: Flags  # [child, parent], as are the next two
    required: Flags
    arrow_price: Floats
    before: Flags  # [earlier, later]
    by_row: bool  # whether costs are corrected from the rows below, or rest on `grams` alone
    hill: float  # a moving column turns back once the cost has risen by this much
    sample: Floats  # [feature, row], centred
    codes: Ints  # [column, row]: a discrete column's level, or BY_HAND


class Ordering(NamedTuple):
    order: Ints
    terms: Ints
    costs: Floats


class Scratch(NamedTuple):
    stack: Ints  # the features of the regression in hand
    lower: Floats  # their Cholesky factor, with the diagonal inverted
    along: Floats  # [response, depth]: the responses in that factor's basis
    left: Floats  # [depth, response]: variance left unexplained
    slopes: Floats
    noise: Floats  # one number a row
    shares: Floats  # of a discrete column's levels
    probabilities: Floats  # [level, row], as are the next two
    gradient: Floats
    heading: Floats
    bins: Floats
    keys: Ints  # a hash table of the families already costed by row
    known: Floats
    rank: Ints  # twice each column's place, so that a moving column fits between two others
    passed: Ints  # each column's terms once the moving one has passed it
    passed_costs: Floats
    moving: Ints  # the moving column's terms where it now is
    best_moving: Ints  # and at its best place so far
    waiting: Ints  # whether each column is still to be moved


@inlined
def _copy(source: Ints | Floats, target: Ints | Floats) -> None:
    for i in range(len(source)):
        target[i] = source[i]


# One column's parents, chosen by least squares


@inlined
def _push(p: SearchProblem, s: Scratch, child: int, depth: int, feature: int) -> None:
    """Adds a feature to the regression of `child` on the first `depth` features of the stack."""
    s.stack[depth] = feature
    gram = p.grams[p.gram_of[child], feature]
    own = gram[feature]
    for i in range(depth):
        value = gram[s.stack[i]]
        for j in range(i):
            value -= s.lower[i, j] * s.lower[depth, j]
        value *= s.lower[i, i]
        s.lower[depth, i] = value
        own -= value * value
    inverse = s.lower[depth, depth] = 1 / sqrt(own) if own > TINY else 0.0
    for r in range(p.line[child]):
        value = gram[p.start[child] + r]
        for j in range(depth):
            value -= s.lower[depth, j] * s.along[r, j]
        value *= inverse
        s.along[r, depth] = value
        s.left[depth + 1, r] = max(s.left[depth, r] - value * value, TINY)


@inlined
def _load(p: SearchProblem, s: Scratch, child: int, terms: Ints) -> int:
    for r in range(p.line[child]):
        s.left[0, r] = max(p.grams[p.gram_of[child], p.start[child] + r, p.start[child] + r], TINY)
    depth: Any = np.int64(0)  # a plain 0 would have its callees compiled twice
    for parent in range(len(terms)):
        for k in range(terms[parent]):
            _push(p, s, child, depth, p.start[parent] + k)
            depth += 1
    return depth


@inlined
def _gaussian_loss(p: SearchProblem, s: Scratch, child: int, depth: int) -> float:
    product = 1.0
    for r in range(p.line[child]):
        product *= s.left[depth, r]
    return 0.5 * p.rows[child] * log(product)


@inlined
def _saving(p: SearchProblem, s: Scratch, child: int, depth: int, deeper: int) -> float:
    ratio = 1.0
    for r in range(p.line[child]):
        ratio *= s.left[depth, r] / s.left[deeper, r]
    # Most candidates save next to nothing, and need no logarithm to show it.
    return 0.5 * p.rows[child] * (log(ratio) if p.rows[child] * (ratio - 1) > 4 else ratio - 1)


@inlined
def _price(p: SearchProblem, child: int, parent: int, width: int) -> float:
    """Two shares for an arrow's first parameter, one for each further one, and one for bending at all."""
    return p.arrow_price[child, parent] * (width * p.line[child] + 1 + (width > p.line[parent])) / 2


@inlined
def _best_width(p: SearchProblem, s: Scratch, child: int, depth: int, parent: int) -> tuple[int, float]:
    """How much of `parent` is worth adding to the loaded regression, and what that saves."""
    best, saved = 0, -1e300 if p.required[child, parent] else 0.0
    for width in range(1, p.widest[parent] + 1):
        _push(p, s, child, depth + width - 1, p.start[parent] + width - 1)
        if width >= p.line[parent]:
            saving = _saving(p, s, child, depth, depth + width) - _price(p, child, parent, width)
            if saving > saved:
                best, saved = width, saving
    return best, saved


@inlined
def _width_to_add(p: SearchProblem, s: Scratch, child: int, terms: Ints, parent: int) -> int:
    """The best width for one parent, with the others held as they are."""
    held, terms[parent] = terms[parent], 0
    depth = _load(p, s, child, terms)
    terms[parent] = held
    return _best_width(p, s, child, depth, parent)[0]


@inner
def _grow(p: SearchProblem, s: Scratch, child: int, terms: Ints) -> None:
    depth = _load(p, s, child, terms)
    while depth < MOST_FEATURES:
        best, best_width, best_saving = -1, 0, TIE
        for parent in range(len(terms)):
            if terms[parent] == 0 and s.rank[parent] < s.rank[child] and p.allowed[child, parent]:
                width, saving = _best_width(p, s, child, depth, parent)
                if saving > best_saving:
                    best, best_width, best_saving = parent, width, saving
        if best < 0:
            return
        terms[best] = best_width
        for k in range(best_width):
            _push(p, s, child, depth, p.start[best] + k)
            depth += 1


@inlined
def _loss_without(p: SearchProblem, s: Scratch, child: int, depth: int, place: int) -> float:
    """What the loaded regression of a single response loses without one feature, found with no refit."""
    slope, variance = 0.0, 1e-300
    for i in range(place, depth):
        value = 1.0 if i == place else 0.0
        for j in range(place, i):
            value -= s.lower[i, j] * s.slopes[j]
        value = s.slopes[i] = value * s.lower[i, i]
        slope += value * s.along[0, i]
        variance += value * value
    return 0.5 * p.rows[child] * log(1 + slope * slope / variance / s.left[depth, 0])


@inner
def _shrink(p: SearchProblem, s: Scratch, child: int, terms: Ints) -> bool:
    changed, depth, place = False, -1, np.int64(0)
    for parent in range(len(terms)):
        if not terms[parent]:
            continue
        needed = False
        if p.widest[parent] == 1 and p.line[child] == 1:
            if depth < 0:
                depth = _load(p, s, child, terms)
            needed = _loss_without(p, s, child, depth, place) > p.arrow_price[child, parent]
        if not needed:
            width, depth = _width_to_add(p, s, child, terms, parent), -1
            changed |= width != terms[parent]
            terms[parent] = width
        place += terms[parent]
    return changed


# A family's cost, corrected from the rows


@inner
def _fitted(p: SearchProblem, s: Scratch, depth: int, fitted: Floats, constant: float) -> None:
    for row in range(len(fitted)):
        fitted[row] = constant
    for i in range(depth - 1, -1, -1):
        value = s.along[0, i]
        for j in range(i + 1, depth):
            value -= s.lower[j, i] * s.slopes[j]
        slope = s.slopes[i] = value * s.lower[i, i]
        feature = p.sample[s.stack[i]]
        for row in range(len(fitted)):
            fitted[row] += slope * feature[row]


@inner
def _kernel_gain(s: Scratch, noise: Floats, bandwidth: float) -> float:
    """How much better a kernel density fits standardised noise than the normal curve does."""
    count, per_unit = len(noise), 2 / bandwidth
    for b in range(BINS):
        s.bins[b] = 0
    for row in range(count):
        place = min(max(noise[row] * per_unit + BINS / 2, 6.0), BINS - 8.0)
        b = int(place)
        s.bins[b] += b + 1 - place
        s.bins[b + 1] += place - b
    gain = count * (0.5 - log(bandwidth * count))
    for b in range(6, BINS - 6):
        if s.bins[b] > 0:
            density = 0.0
            for k in range(len(_KERNEL)):
                density += s.bins[b + k - 6] * _KERNEL[k]
            gain += s.bins[b] * log(density)
    return gain


@inner
def _gain_from_shape(p: SearchProblem, s: Scratch, child: int, depth: int) -> float:
    """What it is worth to let the noise take any shape: smooth, or for a higher price, with sharp edges."""
    noise, response, count = s.noise, p.sample[p.response[child]], p.sample.shape[1]
    _fitted(p, s, depth, noise, 0.0)
    for row in range(count):
        noise[row] = response[row] - noise[row]
    if p.gram_of[child]:
        count = 0
        for row in range(len(noise)):
            noise[count] = noise[row]
            count += p.codes[child, row] != BY_HAND
    mean, square = 0.0, 0.0
    for row in range(count):
        mean += noise[row] / count
        square += noise[row] ** 2 / count
    spread = sqrt(max(square - mean * mean, TINY))
    for row in range(count):
        noise[row] = (noise[row] - mean) / spread
    bandwidth, price = count**-0.2, 2.5 * log(count)
    smooth = _kernel_gain(s, noise[:count], bandwidth) - price
    return max(smooth, _kernel_gain(s, noise[:count], bandwidth / 3) - 2.5 * price) if smooth > 0 else 0.0


@inner
def _project(p: SearchProblem, s: Scratch, depth: int, values: Floats) -> None:
    """Replaces the values by their least-squares fit on the loaded features and a constant."""
    mean = 0.0
    for row in range(len(values)):
        mean += values[row] / len(values)
    for i in range(depth):
        feature, value = p.sample[s.stack[i]], 0.0
        for row in range(len(values)):
            value += feature[row] * values[row]
        value /= len(values)
        for j in range(i):
            value -= s.lower[i, j] * s.along[0, j]
        s.along[0, i] = value * s.lower[i, i]
    _fitted(p, s, depth, values, mean)


@inner
def _next_heading(p: SearchProblem, s: Scratch, child: int, depth: int, last: float) -> float:
    """Polak and Ribière's conjugate gradient for the logits. Gives the gradient's squared length, as `last` was."""
    codes, target, fitted, length, overlap = p.codes[child], s.noise, s.probabilities, 0.0, 0.0
    for level in range(1, p.line[child] + 1):
        own, first = 1 / s.shares[level], 1 / s.shares[0]
        for row in range(len(codes)):
            error, first_error = (codes[row] == level) - fitted[level, row], (codes[row] == 0) - fitted[0, row]
            target[row] = error * own - first_error * first
        _project(p, s, depth, target)
        for row in range(len(codes)):
            error = (codes[row] == level) - fitted[level, row]
            length += error * target[row]
            overlap += error * s.gradient[level, row]
            s.gradient[level, row] = target[row]
    carried = max((length - overlap) / last, 0.0) if last > 0 else 0.0
    for level in range(1, p.line[child] + 1):
        for row in range(len(codes)):
            s.heading[level, row] = s.gradient[level, row] + carried * s.heading[level, row]
    return length


@inner
def _newton_step(s: Scratch, codes: Ints, levels: int) -> tuple[float, float]:
    """How far to go along the heading, and the fall in loss that this promises."""
    slope, curvature = 0.0, 1e-9
    for row in range(len(codes)):
        s.noise[row] = 0
    for level in range(1, levels):
        for row in range(len(codes)):
            fitted, heading = s.probabilities[level, row], s.heading[level, row]
            s.noise[row] += fitted * heading
            slope += ((codes[row] == level) - fitted) * heading
            curvature += fitted * heading * heading
    for row in range(len(codes)):
        curvature -= s.noise[row] ** 2
    size = slope / max(curvature, 1e-9)
    return size, size * slope / 2


@inner
def _advance(s: Scratch, codes: Ints, levels: int, size: float) -> float:
    """Moves the probabilities along the heading, and gives their loss."""
    count, total = len(codes), s.noise
    _copy(s.probabilities[0], total)
    for level in range(1, levels):
        for row in range(count):
            s.probabilities[level, row] *= exp(min(max(size * s.heading[level, row], -200.0), 200.0))
            total[row] += s.probabilities[level, row]
    for level in range(levels):
        for row in range(count):
            share = max(s.probabilities[level, row] / max(total[row], 1e-200), 1e-100)
            s.probabilities[level, row] = share * (codes[row] != BY_HAND)
    loss, product = 0.0, 1.0
    for row in range(count):
        product *= s.probabilities[codes[row], row] if codes[row] != BY_HAND else 1.0
        if product < 1e-200:  # one logarithm serves many rows
            loss -= log(product)
            product = 1.0
    return loss - log(product)


@inner
def _logistic_loss(p: SearchProblem, s: Scratch, child: int, depth: int) -> float:
    """The loss of a multinomial logistic regression on the loaded features."""
    codes, levels = p.codes[child], p.line[child] + 1
    loss, length, watched = 0.0, 0.0, 0.0
    for row in range(len(codes)):
        watched += codes[row] != BY_HAND
    for level in range(levels):
        count = 0.0
        for row in range(len(codes)):
            count += codes[row] == level
        share = s.shares[level] = max(count, 0.01) / max(watched, 1.0)
        loss -= count * log(share)
        for row in range(len(codes)):
            s.probabilities[level, row] = share * (codes[row] != BY_HAND)
    for _ in range(25):
        length = _next_heading(p, s, child, depth, length)
        size, promised = _newton_step(s, codes, levels)
        if promised < 0.25:
            return max(loss - promised, 0.0)
        last = loss
        for halvings in range(10):
            loss = _advance(s, codes, levels, -size if halvings else size)
            if loss < last:
                break
            size /= 2
    return loss


@inner
def _family_cost(p: SearchProblem, s: Scratch, child: int, terms: Ints) -> float:
    price, key = 0.0, child + 1
    for parent in range(len(terms)):
        if terms[parent]:
            price += _price(p, child, parent, terms[parent])
            key = (key ^ (key >> 29) ^ (parent << 20) ^ (terms[parent] << 12)) * 6364136223846793005 + 1
    if not (p.by_row and (p.discrete[child] or p.shaped[child])):
        return price + _gaussian_loss(p, s, child, _load(p, s, child, terms))
    slot = (key ^ (key >> 32)) & (len(s.keys) - 1)
    if s.keys[slot] != key:
        depth = _load(p, s, child, terms)
        s.keys[slot] = key
        if p.discrete[child]:
            s.known[slot] = _logistic_loss(p, s, child, depth)
        else:
            s.known[slot] = _gaussian_loss(p, s, child, depth) - _gain_from_shape(p, s, child, depth)
    return price + s.known[slot]


@inner
def _simplify(p: SearchProblem, s: Scratch, child: int, terms: Ints) -> float:
    """Least squares sees curves and weak causes that are only a logistic curve's, so each must prove itself."""
    cost = _family_cost(p, s, child, terms)
    for parent in range(len(terms)):
        while terms[parent]:
            width = terms[parent]
            if width == p.line[parent]:
                terms[parent] = 0
                depth = _load(p, s, child, terms)
                saving = _best_width(p, s, child, depth, parent)[1]
                doubtful = saving < 0.005 * p.rows[child] and not p.required[child, parent]
                simpler = _family_cost(p, s, child, terms) if doubtful else cost
            else:
                terms[parent] = p.line[parent]
                simpler = _family_cost(p, s, child, terms)
            if simpler >= cost:
                terms[parent] = width
                break
            cost = simpler
    return cost


@inner
def _choose_parents(p: SearchProblem, s: Scratch, child: int, terms: Ints) -> float:
    for _ in range(4):
        _grow(p, s, child, terms)
        if not _shrink(p, s, child, terms):
            break
    return _simplify(p, s, child, terms) if p.by_row and p.discrete[child] else _family_cost(p, s, child, terms)


@entry
def cost_with(p: SearchProblem, s: Scratch, child: int, terms: Ints) -> float:
    """The cost of exactly these parents, each as curved as suits it."""
    for parent in range(len(terms)):
        if terms[parent]:
            terms[parent] = max(_width_to_add(p, s, child, terms, parent), p.line[parent])
    cost = _family_cost(p, s, child, terms)
    for parent in range(len(terms)):
        width = terms[parent]
        if width > p.line[parent]:
            terms[parent] = p.line[parent]
            straight = _family_cost(p, s, child, terms)
            if straight > cost:
                terms[parent] = width
            cost = min(cost, straight)
    return cost


@entry
def find_curves(p: SearchProblem, s: Scratch, terms: Ints, curved: Flags) -> None:
    """Marks each column that bends some other, given that other's parents."""
    for child in range(len(terms)):
        depth = _load(p, s, child, terms[child])
        for parent in range(len(terms)):
            if parent != child and not curved[parent]:
                curved[parent] = _best_width(p, s, child, depth, parent)[0] > p.line[parent]


# The order


@inlined
def _rank(s: Scratch, order: Ints) -> None:
    for place in range(len(order)):
        s.rank[order[place]] = 2 * place


@inlined
def _after_passing(p: SearchProblem, s: Scratch, child: int, terms: Ints, other: int, cost: float) -> float:
    """Mends `child`'s terms now that `other` has changed sides, which seldom alters them."""
    if terms[other]:
        terms[other] = 0
    elif s.rank[other] > s.rank[child] or not p.allowed[child, other] or not _width_to_add(p, s, child, terms, other):
        return cost
    return _choose_parents(p, s, child, terms)


@inner
def _move(p: SearchProblem, s: Scratch, now: Ordering, column: int, goal: int) -> None:
    """Moves a column as near to the place `goal` as knowledge lets it, or to its best place if `goal` is negative."""
    home = s.rank[column] // 2
    best, best_change, best_own = home, 0.0, 0.0
    for way in (-1, 1) if home % 2 else (1, -1):
        _copy(now.terms[column], s.moving)
        own, others, place = now.costs[column], 0.0, home + way
        while 0 <= place < len(now.order) and (goal < 0 or (goal - place) * way >= 0):
            other = now.order[place]
            if p.before[column, other] or p.before[other, column]:
                break
            s.rank[column] = s.rank[other] + way
            _copy(now.terms[other], s.passed[other])
            s.passed_costs[other] = _after_passing(p, s, other, s.passed[other], column, now.costs[other])
            others += s.passed_costs[other] - now.costs[other]
            own = _after_passing(p, s, column, s.moving, other, own)
            # A tie goes to the farther place: walking among equivalent graphs finds the ways out of a local best.
            if goal >= 0 or others + own - now.costs[column] < best_change + TIE:
                best, best_change, best_own = place, others + own - now.costs[column], own
                _copy(s.moving, s.best_moving)
            if goal < 0 and others + own - now.costs[column] > p.hill:
                break
            place += way
    if best != home:
        way, stir = 1 if best > home else -1, goal >= 0 or best_change < -10 * TIE
        for place in range(home, best, way):
            other = now.order[place] = now.order[place + way]
            _adopt(s, now, other, s.passed[other], s.passed_costs[other], stir)
        now.order[best] = column
        _adopt(s, now, column, s.best_moving, best_own, stir)
    _rank(s, now.order)


@inner
def _adopt(s: Scratch, now: Ordering, child: int, terms: Ints, cost: float, stir: bool) -> None:
    """Takes the terms. `stir` puts both ends of each changed arrow on the list to be moved again."""
    for parent in range(len(terms)):
        if stir and terms[parent] != now.terms[child, parent]:
            s.waiting[parent] = s.waiting[child] = 1
        now.terms[child, parent] = terms[parent]
    now.costs[child] = cost


@inner
def _climb(p: SearchProblem, s: Scratch, now: Ordering, first: int) -> None:
    count, idle, column = len(now.order), 0, first
    # Greedy parents depend on the path taken, so the moves are bounded rather than trusted to end.
    for _ in range(50 * count):
        column = (column + 1) % count
        idle = 0 if s.waiting[column] else idle + 1
        if idle > count:
            return
        if s.waiting[column]:
            _move(p, s, now, column, np.int64(-1))
            s.waiting[column] = 0


@entry
def settle(p: SearchProblem, s: Scratch, now: Ordering) -> None:
    """Chooses every column's parents afresh from where they are, then moves columns until no move helps."""
    _rank(s, now.order)
    for child in range(len(now.order)):
        now.costs[child] = _choose_parents(p, s, child, now.terms[child])
        s.waiting[child] = 1
    _climb(p, s, now, np.int64(0))


@entry
def shake(p: SearchProblem, s: Scratch, now: Ordering, columns: Ints, places: Ints) -> None:
    """Forces columns into places, then climbs from there."""
    _rank(s, now.order)
    for i in range(len(columns)):
        _move(p, s, now, columns[i], places[i])
    _climb(p, s, now, columns[len(columns) - 1])
