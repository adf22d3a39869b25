"""How good a model is on unseen rows: folds, metrics, baselines, conformal sets and the verdict."""
