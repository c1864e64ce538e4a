"""Kernel SHAP for many items at once.

All items share one sample of coalitions, so the weighted regression is solved once and the model
is called on large batches. Each coalition comes with its complement, which cancels the error from
pairwise interactions (Covert and Lee, 2021). No feature is regularised away.
"""

from collections.abc import Callable

import numpy as np
lazy from scipy.special import comb

from earbench.stats.arrays import Bools, Floats

_BATCH_VALUES = 2**17


def kernel_shap(
    predict: Callable[[Floats], Floats],
    items: Floats,
    background: Floats,
    weights: Floats,
    pairs: int | None = None,
    seed: int = 0,
) -> Floats:
    """Shapley values as items × features × outputs, against weighted background rows.

    `predict` maps rows to rows × outputs. The values are exact if `pairs` of coalitions cover all
    of them, and always add up to the output less its mean over the background.

    >>> product = lambda rows: rows.prod(axis=1, keepdims=True)
    >>> kernel_shap(product, np.array([[2.0, 3]]), np.ones((1, 2)), np.ones(1)).ravel()
    array([2., 3.])
    """
    features = items.shape[1]
    weights = weights / weights.sum()
    gains: Floats = predict(items) - weights @ predict(background)
    if features == 1:
        return gains[:, None, :]
    half, mass = _coalitions(features, pairs or 1536 + 2 * features, seed)
    present = np.concatenate([half, ~half])
    step = max(1, _BATCH_VALUES // background.size)

    def worth(item: Floats, masks: Bools) -> Floats:
        mixed = np.where(masks[:, None, :], item, background).reshape(-1, features)
        mean: Floats = weights @ predict(mixed).reshape(len(masks), len(background), -1)
        return mean

    # A coalition's worth less its complement's is a signed sum of the values. Centring the signs
    # solves for departures from an equal split, which keeps the values' total fixed.
    signs = np.where(half, 1.0, -1.0)
    lean, root = signs.mean(axis=1, keepdims=True), np.sqrt(mass)
    solver = np.linalg.pinv((signs - lean) * root[:, None], rtol=1e-10) * root
    values = np.empty((len(items), features, gains.shape[1]))
    for index, (item, gain) in enumerate(zip(items, gains, strict=True)):
        batches = [worth(item, present[at : at + step]) for at in range(0, len(present), step)]
        inside, outside = np.split(np.concatenate(batches), 2)
        values[index] = gain / features + solver @ (inside - outside - lean * gain)
    return values


def _coalitions(features: int, pairs: int, seed: int) -> tuple[Bools, Floats]:
    """One coalition of each pair, with its weight under the Shapley kernel."""
    if pairs >= 2 ** (features - 1) - 1:
        masks = np.arange(1, 2 ** (features - 1))[:, None] >> np.arange(features) & 1 == 1
        sizes = masks.sum(axis=1)
        return masks, 1 / (comb(features, sizes) * sizes * (features - sizes))
    # Single features weigh most, and with all of them the regression has one solution.
    drawn = max(pairs - features, 1)
    sizes = np.arange(2, features - 1)
    shares = np.cumsum(1 / (sizes * (features - sizes)))
    chosen = sizes[np.searchsorted(shares, (np.arange(drawn) + 0.5) / drawn * shares[-1])]
    sampled = np.random.default_rng(seed).permuted(np.arange(features) < chosen[:, None], axis=1)
    mass = np.repeat([2 / (features * (features - 1)), shares[-1] / drawn], [features, drawn])
    return np.concatenate([np.eye(features, dtype=bool), sampled]), mass
