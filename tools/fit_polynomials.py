"""Fits the polynomials of `approximate-math`.

usage: python tools/fit_polynomials.py > irkit/passes/math/coefficients.py

Each fit makes the largest relative error of the final result as small as it can, by Lawson's
method: least squares, repeated with more weight on the points that came out worst.
"""

import math

import numpy as np

POINTS, ROUNDS = 4000, 300

erf, erfc = np.vectorize(math.erf), np.vectorize(math.erfc)


def nodes(low, high):
    """Points that crowd towards the ends, where a polynomial errs most."""
    angles = np.pi * (np.arange(POINTS) + 0.5) / POINTS
    return (low + high) / 2 + (high - low) / 2 * np.cos(angles)


def minimax(basis, wanted, scale):
    """The coefficients that minimize the largest of `scale * |basis @ coefficients - wanted|`."""
    basis, wanted, weights = basis * scale[:, None], wanted * scale, np.ones(POINTS)
    norms = np.linalg.norm(basis, axis=0)
    for _ in range(ROUNDS):
        root = np.sqrt(weights)
        solution = np.linalg.lstsq(basis / norms * root[:, None], wanted * root)[0] / norms
        weights *= np.abs(basis @ solution - wanted)
        weights = weights / weights.max() + 1e-12
    return solution


def in_float32(basis, wanted, scale):
    """Round one coefficient at a time, and let those that remain make up for it."""
    rounded = []
    for first in range(basis.shape[1]):
        rounded.append(float(np.float32(minimax(basis[:, first:], wanted, scale)[0])))
        wanted = wanted - rounded[-1] * basis[:, first]
    return rounded


def polynomial(x, wanted, scale, degree):
    return in_float32(np.vander(x, degree + 1, increasing=True), wanted, scale)


def ratio(x, wanted, numerator_degree, denominator_degree):
    """Two polynomials that start with 1. Each round scales by the last one's denominator."""
    above = np.vander(x, numerator_degree + 1, increasing=True)[:, 1:]
    below = np.vander(x, denominator_degree + 1, increasing=True)[:, 1:]
    basis, denominator = np.hstack([above, -wanted[:, None] * below]), np.ones(POINTS)
    for _ in range(8):
        solution = minimax(basis, wanted - 1, 1 / (wanted * denominator))
        denominator = 1 + below @ solution[numerator_degree:]
    rounded = in_float32(basis, wanted - 1, 1 / (wanted * denominator))
    return [1.0, *rounded[:numerator_degree]], [1.0, *rounded[numerator_degree:]]


def fits():
    r = nodes(-0.35, 0.35)
    tail = (np.expm1(r) - r) / r**2
    yield "EXP", "(exp(r) - 1 - r) / r^2 for |r| <= 0.35", polynomial(r, tail, r**2 / np.exp(r), 4)

    r = nodes(-0.5, 0.5)
    slope = np.expm1(r * math.log(2)) / r
    yield "EXP2M1", "(2^r - 1) / r for |r| <= 1/2", polynomial(r, slope, 1 / slope, 5)

    f = nodes(math.sqrt(0.5) - 1, math.sqrt(2) - 1)
    tail, scale = (np.log1p(f) - f) / f**2, f**2 / np.abs(np.log1p(f))
    meaning = "(log(1 + f) - f) / f^2 for 1 + f within a factor of sqrt(2) of 1"
    yield "LOG", meaning, polynomial(f, tail, scale, 8)

    # Far out, erf hardly depends on the fit. The floor keeps it close enough to reach exactly 1.
    x = nodes(0, 4)
    scale = np.maximum(x * erfc(x) / erf(x), 1e-6)
    yield "ERF", "log2(erfc(x)) / x for 0 <= x <= 4", polynomial(x, np.log2(erfc(x)) / x, scale, 8)

    x = nodes(0, 9.2)
    numerator, denominator = ratio(x, erfc(x) * np.exp(x**2), 4, 5)
    meaning = "This over ERFC_DENOMINATOR is erfc(x) * exp(x^2) for 0 <= x <= 9.2"
    yield "ERFC_NUMERATOR", meaning, numerator
    yield "ERFC_DENOMINATOR", "", denominator


def main():
    print('"""Polynomials, lowest power first. Written by tools/fit_polynomials.py."""')
    for name, meaning, coefficients in fits():
        print(f"\n# {meaning}" if meaning else "")
        print(f"{name} = (", *(f"    {np.float32(c)!s}," for c in coefficients), ")", sep="\n")


if __name__ == "__main__":
    main()
