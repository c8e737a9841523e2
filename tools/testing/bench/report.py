#!/usr/bin/python3
# SPDX-License-Identifier: MIT
"""Turns the benchmark's figures into tables, on stdout, and a chart.

report.py FIGURES CHART
report.py FIGURES         prints the table of round trips alone
"""

import statistics
import sys
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import matplotlib.pyplot as plt  # type: ignore

Figure = tuple[float, float]
Figures = dict[str, Figure]

NAMES = {
    "pipes": "two raw pipes",
    "spin-pipes": "two raw pipes, busy-polling",
    "p1-pipes": "pipes, Preview 1 standalone",
    "sockets": "Unix socket pair",
    "poll": "poll-loop relay",
    "threads": "thread relay",
    "stock-p1": "thread relay, stock Wasmtime P1",
    "stock-p2": "thread relay, stock Wasmtime P2",
    "dbus": "dbus-broker, sd-bus",
    "iceoryx": "iceoryx, wait set",
    "spin-iceoryx": "iceoryx, busy-polling",
    "zenoh": "Zenoh",
    "mosquitto": "Mosquitto",
    "nats": "nats-server",
    "s6": "s6, native",
    "s6-stock-p1": "s6, stock Wasmtime P1",
    "native": "Vyoma, native",
    "batched": "Vyoma, one write a burst",
    "p1": "Vyoma, Preview 1",
    "p2": "Vyoma, Preview 2",
    "large": "Vyoma, a 10 MiB component",
}

# Each work's title, and the cost that its contenders are divided by. "a|b" is the lower of two.
WORKS = {
    "trip": ("Round trip of a 66-byte line", "trip/pipes"),
    "stdio": ("With printf() and getline()", "stdio/pipes"),
    "poll": ("Waiting in poll()", "poll/pipes"),
    "epoll": ("Waiting in epoll_wait()", "epoll/pipes"),
    "call": ("A call and its answer", "trip/native"),
    "stream": ("Streaming, a 66-byte line", "stream/pipes"),
    "monitored": ("The same, after a monitor", "monitored/pipes"),
    "long": ("Streaming, a 64 KiB line", "long/pipes"),
    "broadcast": ("Broadcast to 100, one at a time", "broadcast/poll"),
    "bursts": ("Broadcast to 100, in bursts of 100", "bursts/poll"),
    "topic-1": ("Topic to 1, one at a time", "topic-1/mosquitto|nats"),
    "topic-10": ("Topic to 10, one at a time", "topic-10/mosquitto|nats"),
    "topic-bursts-10": ("Topic to 10, in bursts of 100", "topic-bursts-10/mosquitto|nats"),
    "topic-bursts-100": ("Topic to 100, in bursts of 100", "topic-bursts-100/mosquitto|nats"),
    "patterns-1": ("Among 10 topics and 1 pattern", "patterns-1/mosquitto|nats"),
    "patterns-1000": ("Among 10,000 and 1,000", "patterns-1000/mosquitto|nats"),
    "cpu-flat-out": ("CPU time of a trip, flat out", "cpu-flat-out/pipes"),
    "cpu-1000": ("CPU time, 1,000 a second", "cpu-1000/pipes"),
    "cpu-10": ("CPU time, 10 a second", "cpu-10/pipes"),
    "busy-pairs": ("Four pairs: all / the slowest", "busy-pairs/pipes"),
    "neighbour": ("A trip / a neighbour's step", "neighbour/pipes"),
    "restart": ("Kill to running again", "restart/s6"),
}


class Target(NamedTuple):
    """A bound on the ratio of two costs."""

    title: str
    above: str
    below: str
    sense: str
    bound: float
    second: bool = False  # whether it is of each figure's second number
    clock: str = "two-cpus"  # where it is by the clock


def faster(title: str, work: str, peer: str, bound: float, who: str = "native") -> Target:
    return Target(title, f"{work}/{peer}", f"{work}/{who}", ">=", bound)


def cheaper(title: str, work: str, peer: str, bound: float, who: str = "native") -> Target:
    return Target(title, f"{work}/{who}", f"{work}/{peer}", "<=", bound)


BOTH_WAYS = [
    faster("better broker / topic to 1", "topic-1", "mosquitto|nats", 3),
    faster("better broker / topic to 10", "topic-10", "mosquitto|nats", 2),
    faster("better broker / bursts to 10", "topic-bursts-10", "mosquitto|nats", 2),
    faster("better broker / bursts to 100", "topic-bursts-100", "mosquitto|nats", 2),
    Target(
        "among 10,000 topics / among 10", "patterns-1000/native", "patterns-1/native", "<=", 1.2
    ),
    Target("call / plain round trip", "call/native", "trip/native", "<=", 1.15),
    faster("NATS request / call", "call", "nats", 5),
    faster("poll relay / broadcast, in bursts", "bursts", "poll", 2),
]

BY_COUNT = [
    cheaper("native round trip / pipes", "trip", "pipes", 1),
    cheaper("the same with stdio", "stdio", "pipes", 1),
    faster("poll relay / native round trip", "trip", "poll", 2.8),
    faster("thread relay / native round trip", "trip", "threads", 4),
    faster("dbus-broker / native round trip", "trip", "dbus", 10),
    cheaper("Preview 1 round trip / pipes", "trip", "pipes", 1.5, "p1"),
    cheaper("Preview 2 round trip / pipes", "trip", "pipes", 1.5, "p2"),
    faster("stock Wasmtime / Preview 1 round trip", "trip", "stock-p1", 3, "p1"),
    faster("stock Wasmtime / Preview 2 round trip", "trip", "stock-p2", 3, "p2"),
    cheaper("streaming 64 KiB / pipe", "long", "pipes", 2),
    faster("poll relay / broadcast, one at a time", "broadcast", "poll", 2),
    *BOTH_WAYS,
    Target("round trip among 1,000 / among 10", "among-1000/native", "among-10/native", "<=", 1.1),
    Target(
        "round trip among 10,000 / among 10", "among-10000/native", "among-10/native", "<=", 1.1
    ),
    cheaper("native restart / s6", "restart", "s6", 1.5),
    faster("s6 / WASI restart", "restart", "s6-stock-p1", 2.5, "p1"),
    cheaper("10 MiB component / minimal restart", "restart", "p1", 2, "large"),
    cheaper("fork and exit, loaded / unloaded", "fork", "unloaded", 1.02, "loaded"),
]

BY_THE_CLOCK = [
    faster("pipes / native round trip", "trip", "pipes", 5),
    faster("pipes / Preview 1 round trip", "trip", "pipes", 4, "p1"),
    faster("pipes / Preview 2 round trip", "trip", "pipes", 2, "p2"),
    faster("pipes / native, 99th percentile", "trip", "pipes", 1)._replace(second=True),
    faster("pipes / Preview 1, 99th percentile", "trip", "pipes", 1, "p1")._replace(second=True),
    faster("pipes / Preview 2, 99th percentile", "trip", "pipes", 1, "p2")._replace(second=True),
    faster("better of iceoryx and Zenoh / native", "trip", "iceoryx|zenoh", 2),
    cheaper("CPU time flat out / pipes", "cpu-flat-out", "pipes", 1),
    cheaper("CPU time at 1,000 a second / pipes", "cpu-1000", "pipes", 1.1),
    cheaper("CPU time at 10 a second / pipes", "cpu-10", "pipes", 1.1),
    faster("rate of four pairs / on pipes", "busy-pairs", "pipes", 0.95),
    faster("rate beside a neighbour / on pipes", "neighbour", "pipes", 0.95),
    faster("the neighbour's rate / on pipes", "neighbour", "pipes", 0.95)._replace(second=True),
    cheaper("streaming 66 bytes / pipe", "stream", "pipes", 1),
    cheaper("the same on one CPU", "stream", "pipes", 1)._replace(clock="one-cpu"),
    *BOTH_WAYS,
]


def read(path: str) -> Figures:
    """Each line is CLOCK/WORK/CONTENDER and two numbers. Repeats count by their median."""
    runs = defaultdict(list)
    for line in Path(path).read_text().splitlines():
        name, cost, other = line.split()
        runs[name].append((float(cost), float(other)))
    return {name: statistics.median_low(costs) for name, costs in runs.items()}


def find(figures: Figures, name: str, clock: str = "") -> Figure | None:
    """By that clock. With none, in instructions, or on two CPUs on a box that counts none."""
    if not clock:
        clock = "count" if "count/trip/pipes" in figures else "two-cpus"
    work, contenders = name.split("/")
    names = [f"{clock}/{work}/{who}" for who in contenders.split("|")]
    return min(map(figures.__getitem__, names)) if figures.keys() >= set(names) else None


def print_table(rows: list[list[str]]) -> None:
    """As reStructuredText, with the first row as its head."""
    widths = [max(map(len, column)) for column in zip(*rows)]
    rule = ["=" * width for width in widths]
    for row in [rule, rows[0], rule, *rows[1:], rule]:
        cells = [cell.rjust(width) for cell, width in zip(row, widths)]
        print("  ".join([row[0].ljust(widths[0]), *cells[1:]]).rstrip())
    print()


def verdict(
    title: str, value: float | None, sense: str, bound: float, form: str = ".2f"
) -> list[str]:
    if value is None:
        return [title, "n/a", f"{sense} {bound:g}", "not run"]
    met = value <= bound if sense == "<=" else value >= bound
    return [title, f"{value:{form}}", f"{sense} {bound:g}", "met" if met else "MISSED"]


def judge(figures: Figures, target: Target, clock: str = "") -> list[str]:
    above, below = (find(figures, name, clock) for name in (target.above, target.below))
    ratio = above[target.second] / below[target.second] if above and below else None
    return verdict(target.title, ratio, target.sense, target.bound)


def count_target_rows(figures: Figures) -> list[list[str]]:
    unit = "in instructions" if "count/trip/pipes" in figures else "timed, not counted"
    rows = [[f"Target, {unit}", "Measured", "Bound", "Verdict"]]
    rows += [judge(figures, target) for target in BY_COUNT]
    if idle := find(figures, "idle-app/p1"):
        rows.append(verdict("KiB of an idle WASI app", idle[0], "<=", 758, ".0f"))
        rows.append(verdict("its wake-ups", idle[1], "<=", 0, ".0f"))
    pss = megabytes(figures, "pss/least")
    rows.append(verdict("MB of PSS, five apps, no compiler", pss, "<=", 6.2))
    return rows


def clock_target_rows(figures: Figures) -> list[list[str]]:
    def scaling(who: str) -> float:
        one, two = (figures[f"two-cpus/{work}/{who}"][0] for work in ("one-pair", "two-pairs"))
        return 2 * one / two

    rows = [["Target, by the clock on two CPUs", "Measured", "Bound", "Verdict"]]
    rows += [judge(figures, target, target.clock) for target in BY_THE_CLOCK]
    if "two-cpus/two-pairs/pipes" in figures:
        rows.append(verdict("two pairs / one", scaling("native"), ">=", round(scaling("pipes"), 2)))
    return rows


def microseconds(figure: Figure | None) -> str:
    costs = [cost / 1000 for cost in figure or () if cost]
    return " / ".join(f"{cost:,.{int(cost < 100)}f}" for cost in costs) or "n/a"


def ratio_cell(cost: Figure | None, base: Figure | None) -> str:
    return f"{cost[0] / base[0]:.2f}" if cost and base else "n/a"


def work_rows(figures: Figures, work: str) -> list[list[str]]:
    """Each ratio is of the column before it. A column with no figure is left out."""
    title, base = WORKS[work]
    rows = [[title, "Instructions", "Ratio", "1 CPU, µs", "2 CPUs, µs", "Ratio"]]
    for who, name in NAMES.items():
        count, one, two = (
            find(figures, f"{work}/{who}", clock) for clock in ("count", "one-cpu", "two-cpus")
        )
        if count or one or two:
            counted = [f"{count[0]:,.0f}" if count else "n/a"]
            counted.append(ratio_cell(count, find(figures, base, "count")))
            timed = [microseconds(one), microseconds(two)]
            timed.append(ratio_cell(two, find(figures, base, "two-cpus")))
            rows.append([name, *counted, *timed])
    columns = [column for column in zip(*rows) if set(column[1:]) != {"n/a"}]
    return [list(row) for row in zip(*columns)]


def memory_rows(figures: Figures) -> list[list[str]]:
    rows = [["Idle for 5 s", "KiB", "Wake-ups"]]
    for title, name in [
        ("a minimal C app under WASI, private", "idle-app/p1"),
        ("vyomad with 100 apps, resident", "idle-daemon/p1"),
    ]:
        if figure := find(figures, name):
            rows.append([title, *(f"{number:,.0f}" for number in figure)])
    return rows


def megabytes(figures: Figures, name: str) -> float | None:
    figure = figures.get(f"box/{name}")
    return figure[0] / 1e6 if figure else None


def box_rows(figures: Figures) -> list[list[str]]:
    """What "footprint" has measured, which it does only in a guest."""

    def row(title: str, *names: str) -> list[str]:
        sizes = (megabytes(figures, name) for name in names)
        return [title, *("n/a" if size is None else f"{size:.1f}" for size in sizes)]

    rows = [["A build, in MB", "Programs", "Libraries", "PSS", "Not from files"]]
    for title, build in [
        ("whole", "whole"),
        ("without keyboard, terminal and link", "headless"),
        ("without the compiler too", "least"),
        ("and with no vyoma-pack", "no-packages"),
    ]:
        rows.append(row(title, *(f"{w}/{build}" for w in ("programs", "libraries", "pss", "anon"))))
    rows.append(row("the module", "module/file", "", "", "module/memory"))
    return rows


def draw(figures: Figures, path: str) -> None:
    """The contenders that block. Busy-polling has no count of instructions."""
    blocking = {who: name for who, name in NAMES.items() if not who.startswith("spin-")}
    costs = {
        name: cost[0] for who, name in blocking.items() if (cost := find(figures, f"trip/{who}"))
    }
    names = sorted(costs, key=costs.__getitem__, reverse=True)
    ratios = [costs[name] / costs[NAMES["pipes"]] for name in names]
    unit = "guest instructions" if "count/trip/pipes" in figures else "time"

    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "vyoma"})
    chart, axes = plt.subplots(figsize=(8, 4.2), layout="constrained")
    colours = ["#1f6fb2" if name.startswith("Vyoma") else "#a0a0a0" for name in names]
    axes.bar_label(axes.barh(names, ratios, color=colours), fmt="%.2f", padding=3)
    axes.set_xlabel(f"A round trip of 66 bytes: {unit}, as a multiple of two raw pipes")
    axes.spines[["top", "right"]].set_visible(False)
    axes.margins(x=0.08)
    chart.savefig(path, metadata={"Date": None, "Creator": None})


def main() -> None:
    figures = read(sys.argv[1])
    if len(sys.argv) == 2:
        print_table(work_rows(figures, "trip"))
        return
    print_table(count_target_rows(figures))
    print_table(clock_target_rows(figures))
    for work in WORKS:
        print_table(work_rows(figures, work))
    print_table(memory_rows(figures))
    print_table(box_rows(figures))
    draw(figures, sys.argv[2])


if __name__ == "__main__":
    main()
