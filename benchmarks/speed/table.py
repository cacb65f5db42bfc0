"""Measurements, and the rows that they are printed as."""

import time
from statistics import median


def seconds_of(work, *arguments, **options):
    started = time.perf_counter()
    work(*arguments, **options)
    return time.perf_counter() - started


def in_turns(contenders, inputs):
    """Each contender's figure for each input. They swap places, so that none always goes first."""
    figures = [[] for _ in contenders]
    for turn, given in enumerate(inputs):
        for index in range(len(contenders))[:: -1 if turn % 2 else 1]:
            figures[index].append(contenders[index](given))
    return figures


def spread(figures, unit):
    def written(value):
        return f"{value:.0f}" if value >= 100 else f"{value:.3g}"

    extremes = f" ({written(min(figures))} to {written(max(figures))})" * (len(figures) > 1)
    return f"{written(median(figures))} {unit}{extremes}"


def row(*cells):
    return f"| {' | '.join([*cells, *[''] * (4 - len(cells))])} |"


def compared(work, unit, ours, peer, theirs):
    """The ratio is above 1 where Hairline is faster."""
    ratio = median(ours) / median(theirs) if "/" in unit else median(theirs) / median(ours)
    return row(work, spread(ours, unit), f"{peer}: {spread(theirs, unit)}", f"{ratio:.2f}")
