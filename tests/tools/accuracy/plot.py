"""Draw estimates against what the sessions cost."""

from math import log10

_COLOURS = ("#dd7a12", "#2f55d4", "#0b8a80", "#b0306a")
_LEAST, _DECADES, _SIDE, _MARGIN = 0.01, 4.7, 420, 64


def plot(by_group):
    def at(dollars):
        return _SIDE * log10(float(dollars) / _LEAST) / _DECADES

    def text(x, y, words, more='text-anchor="middle"'):
        return f'<text x="{x:.0f}" y="{y:.0f}" {more}>{words}</text>'

    parts = [f'<path d="M0 {_SIDE}L{_SIDE} 0" stroke="#535c6e"/>']
    for dollars in (0.1, 1, 10, 100):
        parts.append(f'<path d="M{at(dollars):.0f} 0v{_SIDE}M0 {_SIDE - at(dollars):.0f}h{_SIDE}" stroke="#dfe3eb"/>')
        parts += [text(at(dollars), _SIDE + 18, f"${dollars}"), text(-20, _SIDE - at(dollars) + 4, f"${dollars}")]
    for row, ((group, pairs), colour) in enumerate(zip(by_group.items(), _COLOURS, strict=True)):
        dots = [f'<circle cx="{at(bill):.0f}" cy="{_SIDE - at(cost):.0f}" r="2"/>' for cost, bill in pairs]
        label = text(12, 20 + 20 * row, f"● {group} ({len(dots)})", "")
        parts.append(f'<g fill="{colour}">{label}<g fill-opacity="0.5">{"".join(dots)}</g></g>')
    parts += [
        text(_SIDE / 2, _SIDE + 42, "Cost"),
        text(-_SIDE / 2, -46, "Estimate, told the steps", 'text-anchor="middle" transform="rotate(-90)"'),
    ]
    size = _SIDE + _MARGIN + 16
    frame = f'viewBox="{-_MARGIN} -16 {size} {size}" width="{size}" font-family="sans-serif" font-size="13"'
    paper = f'<rect x="{-_MARGIN}" y="-16" width="{size}" height="{size}" fill="#fff"/>'
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" {frame}>', paper, *parts, "</svg>\n"])
