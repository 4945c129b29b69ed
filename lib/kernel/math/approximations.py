#!/usr/bin/env python3
"""Derives the polynomials and split constants of the math functions. The build does not run this; it needs mpmath.

./approximations.py 32 | clang-format-22 > approximations_float.h
./approximations.py 64 | clang-format-22 > approximations_double.h
"""

import argparse
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from mpmath import mp

mp.prec = 400
Real = Any
Function = Callable[[Real], Real]

NODE_COUNT = 150
REWEIGHTINGS = 25
# From this many terms, two chains of half the latency are worth the extra multiplication.
INTERLEAVED_FROM = 7


@dataclass(frozen=True)
class Approximation:
    """A polynomial P of few terms that minimises the largest value of |P - target| * weight."""

    name: str
    formula: str
    terms: int
    interval: tuple[float, float]
    target: Function
    weight: Function
    starts_with_one: bool = False


def relative(name: str, formula: str, terms: int, interval: tuple[float, float], target: Function) -> Approximation:
    """For a target that is 1 at 0, and must be exactly so."""
    return Approximation(name, formula, terms, interval, target, lambda x: 1 / target(x), True)


def odd_tail(name: str, formula: str, terms: int, end: float, function: Function) -> Approximation:
    """P for function(x) = x + x^3 P(x^2), up to x = end."""
    return Approximation(
        name,
        f"{formula}(x) = x + x^3 P(z), z = x^2",
        terms,
        (0, end**2),
        lambda z: (function(mp.sqrt(z)) / mp.sqrt(z) - 1) / z,
        lambda z: z**1.5 / function(mp.sqrt(z)),
    )


def even_tail(name: str, formula: str, terms: int, end: float, function: Function) -> Approximation:
    """P for function(x) = 1 + x^2 P(x^2), up to x = end."""
    return Approximation(
        name,
        f"{formula}(x) = 1 + z P(z), z = x^2",
        terms,
        (0, end**2),
        lambda z: (function(mp.sqrt(z)) - 1) / z,
        lambda z: z / function(mp.sqrt(z)),
    )


def square_tail(name: str, formula: str, terms: int, interval: tuple[float, float], f: Function) -> Approximation:
    """P for f(x) = x + x^2 P(x)."""
    return Approximation(
        name, f"{formula}(x) = x + x^2 P(x)", terms, interval, lambda x: (f(x) - x) / x**2, lambda x: abs(x**2 / f(x))
    )


def approximations(single: bool) -> list[Approximation]:
    def pick(for_float: Any, for_double: Any) -> Any:
        return for_float if single else for_double

    def atanh_tail(z: Real) -> Real:
        return (2 * mp.atanh(mp.sqrt(z)) / mp.sqrt(z) - 2) / z

    def scaled_erfc(u: Real) -> Real:
        x = erfc_offset / u - erfc_offset
        return mp.erfc(x) * mp.exp(x * x) / u

    def stirling_tail(z: Real) -> Real:
        x = 1 / mp.sqrt(z)
        return (mp.loggamma(x) - (x - 0.5) * mp.log(x) + x - mp.log(2 * mp.pi) / 2) * x

    # Reductions round their quotients, so they may overshoot ln(2) / 2 and pi / 4.
    half_ln2 = 0.3467
    quarter_pi = pick(0.81, 0.786)
    erfc_offset, erfc_end = pick(2, 4), pick(10.2, 27.3)
    # The many terms for double would cancel each other on an interval that starts at 0.
    erfc_centre = pick(0, 0.5)
    result = [
        relative("exp", "e^x = P(x)", pick(6, 11), (-half_ln2, half_ln2), mp.exp),
        relative("exp2", "2^x = P(x)", pick(6, 11), (-0.5, 0.5), lambda x: 2**x),
        relative("exp10", "10^x = P(x)", pick(7, 12), (-0.1506, 0.1506), lambda x: 10**x),
        square_tail("expm1", "expm1", pick(5, 10), (-half_ln2, half_ln2), mp.expm1),
        odd_tail("sinh", "sinh", pick(2, 5), half_ln2, mp.sinh),
        even_tail("cosh", "cosh", pick(3, 5), half_ln2, mp.cosh),
        Approximation(
            "atanh", "2 atanh(x) = 2x + x^3 P(z), z = x^2", pick(3, 7), (0, 0.04), atanh_tail, lambda z: z / 2
        ),
        Approximation(
            "preciseAtanh",
            "2 atanh(x) = 2x + (2/3 rounded) x^3 + x^5 P(z), z = x^2",
            pick(2, 7),
            (0, 0.02944),
            lambda z: (atanh_tail(z) - rounded(mp.mpf(2) / 3, pick(24, 53))) / z,
            lambda z: z * z / 2,
        ),
        odd_tail("sin", "sin", pick(3, 6), quarter_pi, mp.sin),
        even_tail("cos", "cos", pick(3, 6), quarter_pi, mp.cos),
        odd_tail("asin", "asin", pick(5, 12), 0.5, mp.asin),
        odd_tail("atan", "atan", pick(8, 19), 1, mp.atan),
        Approximation(
            "erf",
            "erf(x) = 1 - e^(-x P(x))",
            pick(7, 21),
            (0, pick(4, 6)),
            lambda x: -mp.log(mp.erfc(x)) / x,
            lambda x: x * mp.erfc(x) / mp.erf(x),
        ),
        Approximation(
            "erfc",
            f"erfc(x) = e^(-x^2) u P(v), u = {erfc_offset} / (x + {erfc_offset}), v = {1 - erfc_centre} - u",
            pick(9, 21),
            (-erfc_centre, erfc_end / (erfc_end + erfc_offset) - erfc_centre),
            lambda v: scaled_erfc(1 - erfc_centre - v),
            lambda v: 1 / scaled_erfc(1 - erfc_centre - v),
            starts_with_one=single,
        ),
        Approximation(
            "logGamma",
            "ln Gamma(2 + x) = x P(x)",
            pick(8, 18),
            (-0.5, 0.5),
            lambda x: mp.loggamma(2 + x) / x,
            lambda x: x / mp.loggamma(2 + x),
        ),
        Approximation(
            "stirling",
            "Gamma(x) = sqrt(2 pi) x^(x - 1/2) e^(-x + P(z) / x), z = 1 / x^2",
            pick(2, 6),
            (0, 1 / 64),
            stirling_tail,
            mp.sqrt,
        ),
    ]
    if single:
        result.append(square_tail("log1p", "log1p", 8, (-0.2929, 0.4143), mp.log1p))
    return result


def rounded(value: Real, bits: int, rounding: str = "n") -> Real:
    return mp.fadd(value, 0, prec=bits, rounding=rounding)


def nodes(interval: tuple[float, float], count: int) -> list[Real]:
    low, high = map(mp.mpf, interval)
    return [(low + high + (high - low) * mp.cospi(mp.mpf(2 * i + 1) / (2 * count))) / 2 for i in range(count)]


def fit(approximation: Approximation, bits: int) -> list[Real]:
    """Lawson's iteration, which reweights least squares until the error is level. Coefficients are then rounded from
    the lowest up, and each time the others are fitted again to make up for it."""
    terms = approximation.terms
    points = nodes(approximation.interval, NODE_COUNT)
    weights = [approximation.weight(x) for x in points]
    columns = [[w * x**power for x, w in zip(points, weights, strict=True)] for power in range(terms)]
    targets = [w * approximation.target(x) for x, w in zip(points, weights, strict=True)]
    emphasis = [mp.one] * NODE_COUNT
    fixed = [mp.one] if approximation.starts_with_one else []

    def residuals(coefficients: Sequence[Real]) -> list[Real]:
        return [
            target - mp.fdot(coefficients, row) for target, row in zip(targets, zip(*columns, strict=True), strict=True)
        ]

    def solve() -> list[Real]:
        free = columns[len(fixed) :]
        emphasised = [[e * value for e, value in zip(emphasis, column, strict=True)] for column in free]
        wanted = residuals(fixed)
        normal = mp.matrix([[mp.fdot(a, b) for b in free] for a in emphasised])
        return fixed + list(mp.lu_solve(normal, [mp.fdot(a, wanted) for a in emphasised]))

    for _ in range(REWEIGHTINGS):
        emphasis = [e * abs(residual) for e, residual in zip(emphasis, residuals(solve()), strict=True)]
        total = sum(emphasis)
        emphasis = [e / total for e in emphasis]
    while len(fixed) < terms:
        fixed.append(rounded(solve()[len(fixed)], bits))
    return fixed


def largest_error(approximation: Approximation, coefficients: Sequence[Real]) -> Real:
    return max(
        abs(mp.polyval(coefficients[::-1], x) - approximation.target(x)) * approximation.weight(x)
        for x in nodes(approximation.interval, 4 * NODE_COUNT)
    )


def literal(value: Real, single: bool) -> str:
    return f"{float(value):#.9g}f" if single else repr(float(value))


def print_polynomial(approximation: Approximation, single: bool) -> None:
    coefficients = fit(approximation, 24 if single else 53)
    error = float(mp.log(largest_error(approximation, coefficients), 2))
    low, high = approximation.interval
    print(f"\n/// {approximation.formula}. P is fitted on [{low:.4g}, {high:.4g}]; relative error 2^{error:.1f}.")
    print(f"FOLDED real {approximation.name}Polynomial(real x) {{")
    literals = [literal(coefficient, single) for coefficient in coefficients]

    def print_chain(name: str, variable: str, chain: Sequence[str]) -> None:
        print(f"real {name} = {chain[-1]};")
        print_steps(name, variable, chain[:-1])

    def print_steps(name: str, variable: str, chain: Sequence[str]) -> None:
        for coefficient in reversed(chain):
            print(f"{name} = {name} * {variable} + {coefficient};".replace("+ -", "- "))

    if len(literals) < INTERLEAVED_FROM:
        print_chain("sum", "x", literals)
    else:
        # The two largest terms come last and alone, so that they are rounded as little as possible.
        print("real square = x * x;")
        print_chain("even", "square", literals[2::2])
        print_chain("odd", "square", literals[3::2])
        print("real sum = odd * x + even;")
        print_steps("sum", "x", literals[:2])
    print("return sum;\n}")


def print_split(name: str, comment: str, value: Real, parts: Sequence[tuple[str, int]], single: bool) -> None:
    print(f"\n// {comment}")
    for index, (suffix, bits) in enumerate(parts):
        part = rounded(value, bits, "d" if index + 1 < len(parts) else "n")
        value -= part
        print(f"#define {name}_{suffix} {literal(part, single)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("width", type=int, choices=(32, 64))
    single = parser.parse_args().width == 32
    bits, exponent_bits = (24, 8) if single else (53, 11)

    print("// Generated by approximations.py.\n#pragma once")
    short = [("HIGH", bits - exponent_bits), ("LOW", bits)]
    print_split("LN2", "ln(2). The high part times an exponent is exact.", mp.ln2, short, single)
    print_split("LOG10_2", "log10(2). The high part times an exponent is exact.", mp.log10(2), short, single)
    full = [("HIGH", bits), ("MIDDLE", bits), ("LOW", bits)]
    print_split("HALF_PI", "pi / 2. All parts are positive, so that a reduced -0 stays -0.", mp.pi / 2, full, single)
    for approximation in approximations(single):
        print_polynomial(approximation, single)


if __name__ == "__main__":
    main()
