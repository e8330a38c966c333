"""Draws the gains of whole jobs as an SVG bar chart."""

from collections.abc import Mapping
from html import escape

GREEN, GRAY = "#0b7a4b", "#9aa3ad"
WIDTH = 920


def text(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {style}>{escape(words)}</text>'


def box(x: float, y: float, width: float, height: float, colour: str) -> str:
    return f'<rect x="{x:.0f}" y="{y:.0f}" width="{width:.0f}" height="{height:.0f}" fill="{colour}"/>'


def draw_gains(title: str, gains: Mapping[str, float]) -> str:
    """An upright bar for each job, the highest first."""
    left, floor, step = 60, 210, (WIDTH - 70) / len(gains)
    unit = (floor - 50) / max(gains.values())
    marks = [box(0, 0, WIDTH, floor + 80, "#fff"), text(12, 22, title, 'font-size="14" font-weight="bold"')]
    for i, (name, gain) in enumerate(sorted(gains.items(), key=lambda job: -job[1])):
        x, middle = left + i * step, left + (i + 0.4) * step
        marks += [
            box(x, floor - gain * unit, 0.8 * step, gain * unit, GREEN),
            text(middle, floor - gain * unit - 4, f"{gain:.1f}", 'text-anchor="middle"'),
            text(middle, floor + 12, name, f'text-anchor="end" transform="rotate(-45 {middle:.0f} {floor + 12})"'),
        ]
    marks += [box(left - 6, floor - unit, WIDTH - left, 1, GRAY), text(12, floor - unit + 4, "1×")]
    return picture(floor + 80, marks)


def picture(height: int, marks: list[str]) -> str:
    frame = f'width="{WIDTH}" height="{height}" font-family="sans-serif" font-size="11" fill="#222"'
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" {frame}>', *marks, "</svg>\n"])
