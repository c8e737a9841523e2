#!/usr/bin/python3
# SPDX-License-Identifier: MIT
"""Turns the figures of the link's benchmark into tables: report_link.py FIGURES"""

import sys

from report import Figures, print_table, read, verdict

INSTRUCTIONS = {
    "up-0": "flat out",
    "plain-0": "the same without TLS",
    "up-1000": "1,000 a second",
    "down-1000": "stored, at 1,000 a second",
    "backlog-4000": "those 4,000, forwarded",
}

BYTES = {
    "up-1": "1 a second, connected",
    "up-1000": "1,000 a second, connected",
    "down-1": "1 a second, in an outage of 60 s",
    "down-1000": "1,000 a second, in an outage of 4 s",
}

MEMORY = {"memory-0": "connected", "memory-4000": "with 4,000 waiting"}


def side_by_side(figures: Figures, head: str, works: dict[str, str], which: int) -> list[list[str]]:
    """Of each figure's first number, or its second."""
    rows = [[head, "Link", "Mosquitto", "Ratio"]]
    for work, title in works.items():
        ours, theirs = (figures[f"{work}/{who}"][which] for who in ("link", "mosquitto"))
        rows.append([title, f"{ours:,.0f}", f"{theirs:,.0f}", f"{ours / theirs:.2f}"])
    return rows


def target_rows(figures: Figures) -> list[list[str]]:
    def ratio(above: str, below: str) -> float:
        return figures[above][0] / figures[below][0]

    def rate(title: str, *works: str) -> list[str]:
        theirs, ours = (
            sum(figures[f"{work}/{who}"][0] for work in works) for who in ("mosquitto", "link")
        )
        return verdict(f"readings an instruction / Mosquitto, {title}", theirs / ours, ">=", 2)

    def growth(title: str, above: str, below: str) -> list[str]:
        return verdict(title, ratio(f"{above}/link", f"{below}/link"), "<=", 1.5)

    wake_ups, for_pings = figures["idle/link"]
    return [
        ["Target of the link", "Measured", "Bound", "Verdict"],
        rate("flat out", "up-0"),
        rate("1,000 a second", "up-1000"),
        rate("through an outage", "down-1000", "backlog-4000"),
        verdict("memory / Mosquitto", ratio("memory-0/link", "memory-0/mosquitto"), "<=", 0.5),
        verdict("wake-ups in 300 idle seconds", wake_ups, "<=", for_pings, ".0f"),
        growth("start, a million waiting / none", "start-1000000", "start-0"),
        growth("memory then, a million / none", "started-1000000", "started-0"),
        growth("memory while it sends them / none", "memory-1000000", "memory-0"),
    ]


def main() -> None:
    figures = read(sys.argv[1])
    print_table(target_rows(figures))
    print_table(side_by_side(figures, "Instructions for a reading", INSTRUCTIONS, 0))
    print_table(side_by_side(figures, "Bytes written for a reading", BYTES, 1))
    print_table(
        side_by_side(figures, "KiB of PSS, and wake-ups", MEMORY, 0)
        + side_by_side(figures, "", {"memory-0": "connected, less runner and loader"}, 1)[1:]
        + side_by_side(figures, "", {"idle": "wake-ups in 300 idle seconds"}, 0)[1:]
    )


if __name__ == "__main__":
    main()
