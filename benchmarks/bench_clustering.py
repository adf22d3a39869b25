"""Maximum-entropy clustering, against KMeans(n_init=10)."""

import numpy as np
from sklearn.cluster import KMeans
from sklearn.datasets import load_breast_cancer, load_wine, make_blobs
from sklearn.preprocessing import scale
from timing import header, real_table, row, timed

from riskmill.core import MaxEntropyClustering


def small_tables():
    real = ("wheat_seeds", "cocomo81_projects", "residential_building", "concrete")
    tables = [real_table(name)[0].select_dtypes("number") for name in real]
    uneven = make_blobs([400, 200, 100, 50, 25, 12, 8, 5], 4, random_state=1)[0]
    return [scale(X) for X in (*tables, load_wine().data, load_breast_cancer().data, uneven)]


def main():
    excess, times = [], []
    for X in small_tables():
        for count in (3, 5, 8):
            seconds, ours = timed(lambda X=X, count=count: MaxEntropyClustering(count).fit(X).inertia_, 2)
            peer, theirs = timed(
                lambda X=X, count=count: [KMeans(count, n_init=10, random_state=s).fit(X).inertia_ for s in range(30)]
            )
            best = min(
                ours, *theirs, *(MaxEntropyClustering(count, random_state=s).fit(X).inertia_ for s in range(1, 10))
            )
            excess.append([100 * (each / best - 1) for each in (ours, np.mean(theirs))])
            times.append([seconds, peer / 30])
    excess = np.array(excess)
    header(
        f"{len(excess)} small cases", "% above the best known: mean", "worst", "cases above the other", "median CPU s"
    )
    for column, name in enumerate(("riskmill", "KMeans, mean of 30 seeds")):
        own, other = excess[:, column], excess[:, 1 - column]
        row(
            name,
            float(own.mean()),
            float(own.max()),
            int((own > other + 1e-9).sum()),
            float(np.median(times, axis=0)[column]),
        )

    header("1,000,000 x 8, 8 clusters", "riskmill CPU s", "KMeans CPU s", "ratio", "distortion over KMeans's")
    for name, spread in (("apart", 1), ("overlapping", 5)):
        X = make_blobs(1_000_000, 8, centers=8, cluster_std=spread, random_state=0)[0]
        ours, model = timed(lambda X=X: MaxEntropyClustering(8).fit(X), 2)
        theirs, peer = timed(lambda X=X: KMeans(8, n_init=10, random_state=0).fit(X))
        row(name, ours, theirs, theirs / ours, f"{model.inertia_ / peer.inertia_:.6f}")
