#!/usr/bin/python3
# SPDX-License-Identifier: MIT
"""Turns the benchmark's figures into tables, on stdout, and a chart: report.py FIGURES CHART"""

import statistics
import sys
from collections import defaultdict
from pathlib import Path

import matplotlib.pyplot as plt  # type: ignore

Figures = dict[str, tuple[float, float]]

NAMES = {
    "pipes": "two raw pipes",
    "sockets": "Unix socket pair",
    "poll": "poll-loop relay",
    "threads": "thread relay",
    "stock-p1": "thread relay, stock Wasmtime P1",
    "stock-p2": "thread relay, stock Wasmtime P2",
    "dbus": "dbus-broker, sd-bus",
    "s6": "s6, native",
    "s6-stock-p1": "s6, stock Wasmtime P1",
    "native": "Vyoma, native",
    "p1": "Vyoma, Preview 1",
    "p2": "Vyoma, Preview 2",
    "large": "Vyoma, a 10 MiB component",
}

# Each work's title, and the peer that the others are divided by.
WORKS = {
    "trip": ("Round trip of a 66-byte line", "pipes"),
    "stream": ("Streaming, a 66-byte line", "pipes"),
    "long": ("Streaming, a 64 KiB line", "pipes"),
    "broadcast": ("Broadcast to 100, one at a time", "poll"),
    "bursts": ("Broadcast to 100, in bursts of 100", "poll"),
    "restart": ("Kill to running again", "s6"),
}

# What is compared, the two costs whose ratio it is, and the bound on that.
TARGETS = [
    ("native round trip / pipes", "trip/native", "trip/pipes", "<=", 1.0),
    ("poll relay / native round trip", "trip/poll", "trip/native", ">=", 2.8),
    ("thread relay / native round trip", "trip/threads", "trip/native", ">=", 4),
    ("dbus-broker / native round trip", "trip/dbus", "trip/native", ">=", 10),
    ("Preview 1 round trip / pipes", "trip/p1", "trip/pipes", "<=", 1.5),
    ("Preview 2 round trip / pipes", "trip/p2", "trip/pipes", "<=", 1.5),
    ("stock Wasmtime / Preview 1 round trip", "trip/stock-p1", "trip/p1", ">=", 3),
    ("stock Wasmtime / Preview 2 round trip", "trip/stock-p2", "trip/p2", ">=", 3),
    ("streaming 66 bytes / pipe", "stream/native", "stream/pipes", "<=", 1.0),
    ("streaming 64 KiB / pipe", "long/native", "long/pipes", "<=", 2),
    ("poll relay / broadcast, one at a time", "broadcast/poll", "broadcast/native", ">=", 2),
    ("poll relay / broadcast, in bursts", "bursts/poll", "bursts/native", ">=", 2),
    ("round trip among 1,000 / among 10", "among-1000/native", "among-10/native", "<=", 1.1),
    ("round trip among 10,000 / among 10", "among-10000/native", "among-10/native", "<=", 1.1),
    ("native restart / s6", "restart/native", "restart/s6", "<=", 1.5),
    ("s6 / WASI restart", "restart/s6-stock-p1", "restart/p1", ">=", 2.5),
    ("10 MiB component / minimal restart", "restart/large", "restart/p1", "<=", 2),
    ("fork and exit, loaded / unloaded", "fork/loaded", "fork/unloaded", "<=", 1.02),
]


def read(path: str) -> Figures:
    """Each line is CLOCK/WORK/CONTENDER and two numbers. Repeats count by their median."""
    runs = defaultdict(list)
    for line in Path(path).read_text().splitlines():
        name, cost, other = line.split()
        runs[name].append((float(cost), float(other)))
    return {name: statistics.median_low(costs) for name, costs in runs.items()}


def find(figures: Figures, name: str) -> tuple[float, float] | None:
    """In instructions, or by the clock on a box that cannot count them."""
    return figures.get(f"count/{name}") or figures.get(f"two-cpus/{name}")


def print_table(rows: list[list[str]]) -> None:
    """As reStructuredText, with the first row as its head."""
    widths = [max(map(len, column)) for column in zip(*rows)]
    rule = ["=" * width for width in widths]
    for row in [rule, rows[0], rule, *rows[1:], rule]:
        cells = [cell.rjust(width) for cell, width in zip(row, widths)]
        print("  ".join([row[0].ljust(widths[0]), *cells[1:]]).rstrip())
    print()


def target_rows(figures: Figures) -> list[list[str]]:
    rows = [["Target", "Measured", "Bound", "Verdict"]]

    def add(title: str, value: float, sense: str, bound: float, form: str = ".2f") -> None:
        met = value <= bound if sense == "<=" else value >= bound
        rows.append([title, f"{value:{form}}", f"{sense} {bound:g}", "met" if met else "MISSED"])

    def scaling(who: str) -> float:
        one, two = (figures[f"two-cpus/{work}/{who}"][0] for work in ("one-pair", "two-pairs"))
        return 2 * one / two

    for title, first, second, sense, bound in TARGETS:
        if (above := find(figures, first)) and (below := find(figures, second)):
            add(title, above[0] / below[0], sense, bound)
    if "two-cpus/two-pairs/pipes" in figures:
        add("two pairs / one, by the clock", scaling("native"), ">=", round(scaling("pipes"), 2))
    if idle := find(figures, "idle-app/p1"):
        add("KiB of an idle WASI app", idle[0], "<=", 758, ".0f")
        add("its wake-ups", idle[1], "<=", 0, ".0f")
    return rows


def microseconds(figure: tuple[float, float] | None) -> str:
    costs = [cost / 1000 for cost in figure or () if cost]
    return " / ".join(f"{cost:,.{int(cost < 100)}f}" for cost in costs) or "n/a"


def work_rows(figures: Figures, work: str) -> list[list[str]]:
    title, peer = WORKS[work]
    base = find(figures, f"{work}/{peer}")
    rows = [[title, "Instructions", "Ratio", "1 CPU, µs", "2 CPUs, µs"]]
    for who, name in NAMES.items():
        if base and (cost := find(figures, f"{work}/{who}")):
            count = f"{cost[0]:,.0f}" if f"count/{work}/{who}" in figures else "n/a"
            times = [figures.get(f"{cpus}/{work}/{who}") for cpus in ("one-cpu", "two-cpus")]
            rows.append([name, count, f"{cost[0] / base[0]:.2f}", *map(microseconds, times)])
    return rows


def memory_rows(figures: Figures) -> list[list[str]]:
    rows = [["Idle for 5 s", "KiB", "Wake-ups"]]
    for title, name in [
        ("a minimal C app under WASI, private", "idle-app/p1"),
        ("vyomad with 100 apps, resident", "idle-daemon/p1"),
    ]:
        if figure := find(figures, name):
            rows.append([title, *(f"{number:,.0f}" for number in figure)])
    return rows


def draw(figures: Figures, path: str) -> None:
    costs = {name: cost[0] for who, name in NAMES.items() if (cost := find(figures, f"trip/{who}"))}
    names = sorted(costs, key=costs.__getitem__, reverse=True)
    ratios = [costs[name] / costs[NAMES["pipes"]] for name in names]
    unit = "guest instructions" if "count/trip/pipes" in figures else "time"

    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "vyoma"})
    chart, axes = plt.subplots(figsize=(8, 3.6), layout="constrained")
    colours = ["#1f6fb2" if name.startswith("Vyoma") else "#a0a0a0" for name in names]
    axes.bar_label(axes.barh(names, ratios, color=colours), fmt="%.2f", padding=3)
    axes.set_xlabel(f"A round trip of 66 bytes: {unit}, as a multiple of two raw pipes")
    axes.spines[["top", "right"]].set_visible(False)
    axes.margins(x=0.08)
    chart.savefig(path, metadata={"Date": None, "Creator": None})


def main() -> None:
    figures = read(sys.argv[1])
    print_table(target_rows(figures))
    for work in WORKS:
        print_table(work_rows(figures, work))
    print_table(memory_rows(figures))
    draw(figures, sys.argv[2])


if __name__ == "__main__":
    main()
