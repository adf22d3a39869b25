"""Hard assignment, the limit of annealing as the temperature falls to zero. Points are (features, rows)."""

import numpy as np

from riskmill.core.numerics.compiled import compiled

# Inlining makes the rounding the same whether a kernel was just compiled or came from the cache.
kernel = compiled(fastmath={"contract", "reassoc", "nsz"}, forceinline=True, error_model="numpy")
_BLOCK = 512


@kernel
def assign(points: np.ndarray, centres: np.ndarray, labels: np.ndarray, distances: np.ndarray) -> None:
    """Write each row's nearest centre and its squared distance from it."""
    work = np.empty(_BLOCK)
    for start in range(0, len(labels), _BLOCK):
        best, label = distances[start : start + _BLOCK], labels[start : start + _BLOCK]
        for c in range(len(centres)):
            work[:] = 0.0
            for feature in range(len(points)):
                values, centre = points[feature, start : start + _BLOCK], centres[c, feature]
                for i in range(len(best)):
                    work[i] += (values[i] - centre) ** 2
            for i in range(len(best)):
                closer = (work[i] < best[i]) | (c == 0)
                best[i], label[i] = (work[i] if closer else best[i]), (c if closer else label[i])


@kernel
def lloyd(points: np.ndarray, start: np.ndarray, steps: int, tolerance: float) -> tuple[np.ndarray, np.ndarray, float]:
    """Take k-means steps until one gains less than the share `tolerance`. Return centres, labels and distortion."""
    centres, rows = start.copy(), points.shape[1]
    labels, before, distances = np.zeros(rows, np.int64), np.full(rows, -1), np.zeros(rows)
    sums, counts, previous = np.zeros(centres.shape), np.zeros(len(centres)), np.inf
    for step in range(steps + 1):
        assign(points, centres, labels, distances)
        distortion = distances.sum()
        if step == steps or (step > 0 and previous - distortion <= tolerance * distortion and counts.min() > 0):
            break
        for i in range(rows):  # Only the rows that changed cluster touch the sums.
            if labels[i] != before[i]:
                _move(points, i, before[i], labels[i], sums, counts)
                before[i] = labels[i]
        for c in range(len(centres)):
            farthest = distances.argmax() if counts[c] == 0 else 0
            for feature in range(len(points)):
                centres[c, feature] = sums[c, feature] / counts[c] if counts[c] else points[feature, farthest]
            distances[farthest] *= counts[c] > 0
        previous = distortion
    return centres, labels, distortion


@kernel
def _move(points: np.ndarray, row: int, source: int, target: int, sums: np.ndarray, counts: np.ndarray) -> None:
    for cluster, sign in ((source, -1.0), (target, 1.0)):
        if cluster >= 0:
            counts[cluster] += sign
            for feature in range(len(points)):
                sums[cluster, feature] += sign * points[feature, row]


@kernel
def hartigan(points: np.ndarray, start: np.ndarray, clusters: int) -> np.ndarray:
    """Move single rows while that lowers the distortion, counting the centres' own movement. Return the centres."""
    labels, sums, counts = start.copy(), np.zeros((clusters, len(points))), np.zeros(clusters)
    for i in range(len(labels)):
        _move(points, i, -1, labels[i], sums, counts)
    for _ in range(30):
        moved = False
        for i in range(len(labels)):
            own, best, lowest = labels[i], labels[i], np.inf
            for c in range(clusters if counts[own] > 1 else 0):
                cost = 0.0
                for feature in range(len(points)):
                    cost += (points[feature, i] * counts[c] - sums[c, feature]) ** 2
                cost = cost / (counts[c] * (counts[c] + (-1 + 1e-9 if c == own else 1))) if counts[c] else 0.0
                if cost < lowest:
                    best, lowest = c, cost
            if best != own:
                _move(points, i, own, best, sums, counts)
                labels[i], moved = best, True
        if not moved:
            break
    for c in range(clusters):
        for feature in range(len(points)):
            sums[c, feature] /= max(counts[c], 1)
    return sums
