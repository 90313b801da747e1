"""Draw forecasts against bills."""

from math import log10

_COLOURS = {"mini-swe-agent": "#2f55d4", "claude-code": "#dd7a12", "codex": "#0b8a80"}
_LEAST, _DECADES, _SIDE, _MARGIN = 0.03, 3, 420, 64


def plot(by_preset):
    def at(dollars):
        return _SIDE * log10(float(dollars) / _LEAST) / _DECADES

    def text(x, y, words, more='text-anchor="middle"'):
        return f'<text x="{x:.0f}" y="{y:.0f}" {more}>{words}</text>'

    parts = [f'<path d="M0 {_SIDE}L{_SIDE} 0" stroke="#535c6e"/>']
    for dollars in (0.1, 1, 10):
        parts.append(f'<path d="M{at(dollars):.0f} 0v{_SIDE}M0 {_SIDE - at(dollars):.0f}h{_SIDE}" stroke="#dfe3eb"/>')
        parts += [text(at(dollars), _SIDE + 18, f"${dollars}"), text(-20, _SIDE - at(dollars) + 4, f"${dollars}")]
    for row, (preset, colour) in enumerate(_COLOURS.items()):
        dots = [f'<circle cx="{at(bill):.1f}" cy="{_SIDE - at(cost):.1f}" r="3"/>' for cost, bill in by_preset[preset]]
        label = text(12, 20 + 20 * row, f"● {preset} ({len(dots)})", "")
        parts.append(f'<g fill="{colour}">{label}<g opacity="0.6">{"".join(dots)}</g></g>')
    parts += [text(_SIDE / 2, _SIDE + 42, "Bill"), text(-_SIDE / 2, -46, "Forecast", 'transform="rotate(-90)"')]
    size = _SIDE + _MARGIN + 16
    frame = f'viewBox="{-_MARGIN} -16 {size} {size}" width="{size}" font-family="sans-serif" font-size="13"'
    paper = f'<rect x="{-_MARGIN}" y="-16" width="{size}" height="{size}" fill="#fff"/>'
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" {frame}>', paper, *parts, "</svg>\n"])
