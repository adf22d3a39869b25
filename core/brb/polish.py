"""Levenberg-Marquardt on a rule base's genes, with the analytic Jacobian of the training kernel."""

from typing import NamedTuple

import numpy as np

from riskmill.core.brb.kernel import Rows, decode, error, kernel, read_out, reason, slopes

NARROWEST = 1e-6
"""Reference values stay this far apart. Where two merge or cross, the output jumps."""


class Probes(NamedTuple):
    """Pairs of points (indicators, pairs) at which the output should not fall from `safer` to `riskier`.

    A point gives each indicator as a rank among its reference values, scaled to [0, 1]. Whether a base
    keeps a direction depends on the order of those values alone, so no gap between them escapes.
    """

    safer: np.ndarray
    riskier: np.ndarray
    utilities: np.ndarray
    slack: float
    stiffness: float


@kernel
def ranks(references: np.ndarray) -> np.ndarray:
    """Replace each indicator's reference values by their ranks among its distinct ones, scaled to [0, 1]."""
    rules, indicators = references.shape
    result = np.zeros((rules, indicators))
    for m in range(indicators):
        levels = 0
        for k in range(rules):
            first = True
            for other in range(k):
                first &= references[other, m] != references[k, m]
            if first:
                levels += 1
                for other in range(rules):
                    result[other, m] += references[other, m] > references[k, m]
        for k in range(rules):
            result[k, m] /= max(levels - 1, 1)
    return result


@kernel
def respond(genes: np.ndarray, points: np.ndarray, utilities: np.ndarray, weight_span: float) -> np.ndarray:
    """Return the expected utility at points given as ranks."""
    references, weights, beliefs = decode(genes, len(points), weight_span)
    references = ranks(references)
    work, output = np.empty((len(genes) + len(utilities) + 3, points.shape[1])), np.empty(points.shape[1])
    reason(points, references, slopes(references), weights, beliefs, work)
    read_out(work, utilities, output)
    return output


@kernel
def loss(genes: np.ndarray, rows: Rows, probes: Probes, weight_span: float, prior: float) -> float:
    """Return the mean squared error, plus the penalties on reversals and on unequal weights."""
    indicators = rows.x.shape[1]
    total = error(genes, rows, weight_span)
    mean = genes[:, indicators].mean()
    for k in range(len(genes)):
        total += prior * (weight_span * (genes[k, indicators] - mean)) ** 2
    if probes.safer.shape[1]:
        safer = respond(genes, probes.safer, probes.utilities, weight_span)
        riskier = respond(genes, probes.riskier, probes.utilities, weight_span)
        for i in range(len(safer)):
            total += probes.stiffness * max(0.0, safer[i] - riskier[i] - probes.slack) ** 2
    return total


@kernel
def losses(population: np.ndarray, rows: Rows, probes: Probes, weight_span: float, prior: float) -> np.ndarray:
    """Score individuals of one size."""
    scores = np.empty(len(population))
    for index in range(len(population)):
        scores[index] = loss(population[index], rows, probes, weight_span, prior)
    return scores


@kernel
def differentiate(
    x: np.ndarray,
    references: np.ndarray,
    weights: np.ndarray,
    beliefs: np.ndarray,
    readout: np.ndarray,
    weight_span: float,
    outputs: np.ndarray,
    jacobian: np.ndarray,
) -> None:
    """Write one block's `outputs` (outputs, rows) and their `jacobian` (outputs, genes, rows).

    Beliefs are differentiated as genes that sum to 1 at this point.
    """
    (rules, grades), (indicators, rows) = beliefs.shape, x.shape
    width, slope = indicators + 1 + grades, slopes(references)
    work, by_activation = np.empty((rules + grades + 3, rows)), np.empty((rules, rows))
    reason(x, references, slope, weights, beliefs, work)
    common, per_sum, per_z = work[rules + grades], work[rules + grades + 1], work[rules + grades + 2]
    mean, along = np.empty(rows), np.empty(rows)
    for o in range(len(readout)):
        y, out = outputs[o], jacobian[o]
        read_out(work, readout[o], y)
        mean[:] = 0.0
        for k in range(rules):
            w, by_weight = work[k], by_activation[k]
            by_weight[:] = 0.0
            along[:] = 0.0
            for n in range(grades):
                product, belief, utility = work[rules + n], beliefs[k, n], readout[o, n]
                by_belief = out[k * width + indicators + 1 + n]
                for i in range(rows):
                    # A factor is zero only where this rule alone fires, and then the others' product is 1.
                    factor, rest = 1 - w[i] * (1 - belief), 1 - w[i]
                    others = product[i] / factor if factor > 1e-13 else 1.0
                    others_common = common[i] / rest if rest > 1e-13 else 1.0
                    pull = (utility - y[i]) * per_z[i]
                    by_belief[i] = w[i] * pull * others
                    along[i] += belief * by_belief[i]
                    by_weight[i] += pull * ((belief - 1) * others + others_common)
            for n in range(grades):
                by_belief = out[k * width + indicators + 1 + n]
                for i in range(rows):
                    by_belief[i] -= along[i]
            for i in range(rows):
                mean[i] += w[i] * by_weight[i]
        for k in range(rules):
            w, by_weight, by_gene, weight = work[k], by_activation[k], out[k * width + indicators], weights[k]
            for i in range(rows):
                by_gene[i] = weight_span * w[i] * (by_weight[i] - mean[i])
                by_weight[i] = weight * (by_weight[i] - mean[i]) * per_sum[i]  # Now by this rule's matching degree.
        for k in range(rules):
            for m in range(indicators):
                _by_reference(x[m], references[:, m], k, slope[k, m], by_activation, out[k * width + m])


@kernel
def _by_reference(
    x: np.ndarray, references: np.ndarray, k: int, slope: np.ndarray, by_degree: np.ndarray, out: np.ndarray
) -> None:
    """Moving a reference value up hands matching degree from the rules above it to those below."""
    reference, own = references[k], by_degree[k]
    out[:] = 0.0
    for side in range(2):
        steep, sign, first = slope[side], 2.0 * side - 1, 1.0
        for other in range(len(references)):
            if abs(sign * (references[other] - reference) * steep - 1) < 1e-9:
                neighbour = by_degree[other]
                for i in range(len(x)):
                    distance = sign * (x[i] - reference) * steep
                    degree = 1 - distance if 0 < distance < 1 else 0.0
                    out[i] += sign * steep * degree * (first * own[i] - neighbour[i])
                first = 0.0


@kernel
def linearise(genes: np.ndarray, rows: Rows, probes: Probes, weight_span: float) -> tuple[np.ndarray, np.ndarray]:
    """Return the Jacobian (genes, residuals) and the residuals, those of reversed probes included."""
    (blocks, indicators, size), count = rows.x.shape, len(rows.readout)
    references, weights, beliefs = decode(genes, indicators, weight_span)
    pairs = probes.safer.shape[1]
    reversed_ = np.empty(pairs, np.int64)
    active = 0
    if pairs:
        safer = respond(genes, probes.safer, probes.utilities, weight_span)
        riskier = respond(genes, probes.riskier, probes.utilities, weight_span)
        for i in range(pairs):
            if safer[i] - riskier[i] > probes.slack:
                reversed_[active] = i
                active += 1

    start = blocks * count * size
    jacobian, residuals = np.empty((genes.size, start + active), np.float32), np.empty(start + active, np.float32)
    outputs, part, root = np.empty((count, size)), np.empty((count, genes.size, size)), np.empty(size)
    for block in range(blocks):
        differentiate(rows.x[block], references, weights, beliefs, rows.readout, weight_span, outputs, part)
        for i in range(size):
            root[i] = np.sqrt(rows.share[block, i])
        for o in range(count):
            first = (block * count + o) * size
            for i in range(size):
                residuals[first + i] = root[i] * (outputs[o, i] - rows.y[block, o, i])
            for gene in range(genes.size):
                source, target = part[o, gene], jacobian[gene, first : first + size]
                for i in range(size):
                    target[i] = root[i] * source[i]

    if active:
        points = np.empty((indicators, 2 * active))
        for m in range(indicators):
            for i in range(active):
                points[m, i], points[m, active + i] = probes.safer[m, reversed_[i]], probes.riskier[m, reversed_[i]]
        outputs, part = np.empty((1, 2 * active)), np.empty((1, genes.size, 2 * active))
        readout = probes.utilities.reshape(1, -1)
        differentiate(points, ranks(references), weights, beliefs, readout, weight_span, outputs, part)
        stiff = np.sqrt(probes.stiffness)
        for i in range(active):
            residuals[start + i] = stiff * (outputs[0, i] - outputs[0, active + i] - probes.slack)
            for gene in range(genes.size):
                moves = gene % genes.shape[1] >= indicators  # Ranks do not move with the reference values.
                jacobian[gene, start + i] = moves * stiff * (part[0, gene, i] - part[0, gene, active + i])
    return jacobian, residuals


@kernel
def settle(genes: np.ndarray, indicators: int) -> tuple[np.ndarray, np.ndarray]:
    """Rewrite genes in place as what they decode to. Return each gene's bounds for one step.

    A reference value may go almost halfway to its neighbours; one at an end or in a tie stays.
    """
    references, _, beliefs = decode(genes, indicators, 1.0)
    low, high = np.zeros(genes.shape), np.ones(genes.shape)
    for k in range(len(genes)):
        for n in range(beliefs.shape[1]):
            genes[k, indicators + 1 + n] = beliefs[k, n]
        for m in range(indicators):
            value = genes[k, m] = references[k, m]
            below, above = value, 1 - value
            for other in range(len(genes)):
                gap = references[other, m] - value
                if other != k and gap <= 0:
                    below = min(below, -gap)
                if other != k and gap >= 0:
                    above = min(above, gap)
            fixed = below == 0 or above == 0
            low[k, m] = value if fixed or below < 4 * NARROWEST else value - 0.49 * below
            high[k, m] = value if fixed or above < 4 * NARROWEST else value + 0.49 * above
    return low.ravel(), high.ravel()


@kernel
def polish(
    start: np.ndarray, rows: Rows, probes: Probes, weight_span: float, prior: float, steps: int, patience: float
) -> tuple[np.ndarray, float, int]:
    """Descend for at most `steps`, or until three in a row gain less than the share `patience`.

    Returns the genes, their loss and the steps taken.
    """
    genes, (rules, width), indicators = start.copy(), start.shape, rows.x.shape[1]
    low, high = settle(genes, indicators)
    current = loss(genes, rows, probes, weight_span, prior)
    damping, slow, taken = 0.03, 0, 0
    while taken < steps and slow < 3:
        taken += 1
        jacobian, residuals = linearise(genes, rows, probes, weight_span)
        gradient, flat = np.dot(jacobian, residuals), genes.ravel()
        pull, mean = prior * weight_span**2, genes[:, indicators].mean()
        for k in range(rules):
            gradient[k * width + indicators] += pull * (genes[k, indicators] - mean)

        # Genes pressed against a bound are left out, which about halves the system.
        free, count = np.empty(genes.size, np.int64), 0
        for gene in range(genes.size):
            if (gradient[gene] > 0 and flat[gene] > low[gene]) or (gradient[gene] < 0 and flat[gene] < high[gene]):
                free[count] = gene
                source, target = jacobian[gene], jacobian[count]
                for i in range(len(source)):
                    target[i] = source[i]
                count += 1
        if count == 0:
            break
        curvature = np.dot(jacobian[:count], jacobian[:count].T)
        system, downhill = np.empty((count, count)), np.empty(count)

        before = current
        for _ in range(6):
            for a in range(count):
                downhill[a] = -gradient[free[a]]
                for b in range(count):
                    system[a, b] = curvature[a, b]
                system[a, a] += pull * (free[a] % width == indicators) + damping * (
                    curvature[a, a] + 0.1 * current + 1e-12
                )
            step, trial = np.linalg.solve(system, downhill), genes.copy()
            for a in range(count):
                gene = free[a]
                trial[gene // width, gene % width] = min(max(flat[gene] + step[a], low[gene]), high[gene])
            score = loss(trial, rows, probes, weight_span, prior)
            if score < current:
                genes, current, damping = trial, score, max(damping / 4, 1e-5)
                low, high = settle(genes, indicators)
                break
            damping *= 5
        if current == before:
            break
        slow = slow + 1 if before - current < patience * before else 0
    return genes, current, taken
