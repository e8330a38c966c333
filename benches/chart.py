"""Draws the benchmarks' bar charts as SVG."""

import math
from collections.abc import Mapping
from html import escape

from rig import ms

COLOURS = ["#0b7a4b", "#9aa3ad", "#d98e32", "#4f7fc9", "#a9c2e8", "#9b6bbd", "#c9564f"]
WIDTH, LEFT, RIGHT, TOP, BAR, GAP = 920, 130, 70, 78, 11, 9


def text(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {style}>{escape(words)}</text>'


def box(x: float, y: float, width: float, height: float, colour: str) -> str:
    return f'<rect x="{x:.0f}" y="{y:.0f}" width="{width:.0f}" height="{height:.0f}" fill="{colour}"/>'


def draw(title: str, series: Mapping[str, Mapping[str, float]]) -> str:
    """A group of bars for each work, on a logarithmic scale.

    `series` maps each contender to its milliseconds for each work. The first has every work.
    """
    decades = math.log10(max(time for times in series.values() for time in times.values()))

    def length(value: float) -> float:
        return max(math.log10(value), 0) / decades * (WIDTH - LEFT - RIGHT)

    marks = [text(12, 22, title, 'font-size="14" font-weight="bold"')]
    for i, name in enumerate(series):
        left = 12 + i * 140
        marks += [box(left, 35, 11, 11, COLOURS[i]), text(left + 16, 45, name)]
    y = TOP
    for work in next(iter(series.values())):
        marks.append(text(LEFT - 8, y + 9, work, 'text-anchor="end"'))
        for colour, times in zip(COLOURS, series.values(), strict=False):
            if work in times:
                bar = length(times[work])
                marks += [
                    box(LEFT, y, bar, BAR - 1, colour),
                    text(LEFT + bar + 4, y + 9, ms(times[work]), 'font-size="10"'),
                ]
                y += BAR
        y += GAP
    grid = [box(0, 0, WIDTH, y, "#fff")]
    for power in range(int(decades) + 1):
        x = LEFT + length(10**power)
        grid += [box(x, TOP - 6, 1, y - TOP, "#e2e5e9"), text(x, TOP - 10, f"{10**power} ms", 'text-anchor="middle"')]
    return picture(y, [*grid, *marks])


def draw_gains(title: str, gains: Mapping[str, float]) -> str:
    """An upright bar for each job, the highest first."""
    left, floor, step = 60, 210, (WIDTH - 70) / len(gains)
    unit = (floor - 50) / max(gains.values())
    marks = [box(0, 0, WIDTH, floor + 80, "#fff"), text(12, 22, title, 'font-size="14" font-weight="bold"')]
    for i, (name, gain) in enumerate(sorted(gains.items(), key=lambda job: -job[1])):
        x, middle = left + i * step, left + (i + 0.4) * step
        marks += [
            box(x, floor - gain * unit, 0.8 * step, gain * unit, COLOURS[0]),
            text(middle, floor - gain * unit - 4, f"{gain:.1f}", 'text-anchor="middle"'),
            text(middle, floor + 12, name, f'text-anchor="end" transform="rotate(-45 {middle:.0f} {floor + 12})"'),
        ]
    marks += [box(left - 6, floor - unit, WIDTH - left, 1, COLOURS[1]), text(12, floor - unit + 4, "1×")]
    return picture(floor + 80, marks)


def picture(height: int, marks: list[str]) -> str:
    frame = f'width="{WIDTH}" height="{height}" font-family="sans-serif" font-size="11" fill="#222"'
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" {frame}>', *marks, "</svg>\n"])
