"""Writes the expected values of test_exact_free.lua: python3 tests/free_body_values.py > tests/free_body_values.lua

Euler's equations and q' = q w / 2 are summed as Taylor series in mpmath, so nothing here knows an elliptic function.
Each input is taken as the very double that Lua reads.
"""

from mpmath import fdot, mp, mpf

CASES = [  # name, moments, body rates, time
    ("the tumbler", (1, 2, 2.5), (1, 0.5, 1.5), 10),
    ("about the major axis", (1, 2, 2.5), (1, 0.5, 1.5), 37),
    ("about the minor axis", (1, 2, 2.5), (-3, 0.5, 0.2), 37),
    ("backwards, moments unsorted", (2.5, 1, 2), (0.3, -2, -1), -21),
    ("a short step", (1, 2, 2.5), (1, 0.5, 1.5), 1e-9),
    ("from a turning point", (1, 2, 2.5), (0, 1, 1), 9),
    ("on the separatrix", (3, 4, 6), (2, 0.5, 1), 7),
    ("long on the separatrix", (3, 4, 6), (2, -1, -1), 90),
    ("long back on the separatrix", (3, 4, 6), (2, -1, -1), -90),
    ("a last bit above the separatrix", (3, 4, 6), (2, 0.5, 1 + 2**-52), 90),
    ("a last bit below the separatrix", (3, 4, 6), (2, 0.5, 1 - 2**-53), 90),
    ("near the separatrix", (1, 2, 2.5), (1.118034, 0.3, 1), 60),
    ("near the middle axis", (1, 2, 2.5), (1e-2, 5, 1e-2), 30),
    ("very near the middle axis", (1, 2, 2.5), (1e-20, 5, -2e-20), 40),
    ("near the major axis", (1, 2, 2.5), (1e-9, -1e-9, 3), 20),
    ("near the minor axis", (1, 2, 2.5), (-3, 1e-9, 1e-9), 20),
    ("oblate", (1, 1, 2), (0.3, 0.4, 2), 20),
    ("prolate", (2, 1, 2), (0.3, 2, 0.4), 20),
    ("oblate, spun nearly flat", (1, 1, 2), (1, 2, 1e-9), 20),
    ("nearly oblate", (1, 1 + 1e-9, 2), (0.3, 0.4, 2), 20),
    ("nearly oblate, spun flat", (1, 1 + 1e-9, 2), (1, 2, 1e-7), 20),
    ("oblate but for a last bit", (1, 1 + 2**-52, 2), (1, 2, 0), 20),
    ("nearly prolate", (1, 2 - 1e-12, 2), (2, 0.4, 0.3), 20),
    ("nearly prolate, spun flat", (1, 2 - 1e-12, 2), (1e-8, 0.4, 3), 20),
    ("nearly a sphere", (1, 1 + 1e-13, 1 + 3e-13), (1, -2, 0.5), 20),
    ("a needle", (1e-8, 1, 1 + 5e-9), (2, 1, -1), 20),
    ("a plate", (1, 100, 101), (3, 0.2, 0.1), 20),
]


def move(moments, rates, time, digits=60):
    """The quaternion and the body rates after `time`, from the identity."""
    with mp.workdps(digits):
        inertia, left = [mpf(x) for x in moments], mpf(time)
        gain = [(inertia[i - 2] - inertia[i - 1]) / inertia[i] for i in range(3)]
        state = [mpf(x) for x in (1, 0, 0, 0, *rates)]
        while left:
            series = [[x] for x in state]
            s, v, w = series[0], series[1:4], series[4:]

            def times(a, b):
                return fdot(a, reversed(b))

            for n in range(1, digits):
                slope = [-sum(times(v[i], w[i]) for i in range(3)) / 2]
                slope += [(times(s, w[i]) + times(v[i - 2], w[i - 1]) - times(v[i - 1], w[i - 2])) / 2 for i in range(3)]
                slope += [gain[i] * times(w[i - 2], w[i - 1]) for i in range(3)]
                for terms, x in zip(series, slope):
                    terms.append(x / n)
            # A tenth of the radius of convergence gains a digit with each term.
            radius = min(abs(terms[n]) ** (mpf(-1) / n) for terms in series for n in (digits - 2, digits - 1) if terms[n])
            h = left if abs(left) < radius / 10 else mp.sign(left) * radius / 10
            state, left = [mp.polyval(terms[::-1], h) for terms in series], left - h
        return [float(x) for x in state]


def braces(numbers):
    return "{ " + ", ".join(map(repr, numbers)) + " }"


if __name__ == "__main__":
    print("-- Written by free_body_values.py.\nreturn {")
    for name, moments, rates, time in CASES:
        end = move(moments, rates, time)
        print(f'  {{\n    name = "{name}",\n    moments = {braces(moments)},\n    rates = {braces(rates)},')
        print(f"    time = {time!r},\n    final_quaternion = {braces(end[:4])},\n    final_rates = {braces(end[4:])},\n  }},")
    print("}")
