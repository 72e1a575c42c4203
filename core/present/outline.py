"""Sentences under headings, for a terminal or a notebook. They quote users' text, which must stay text."""

import textwrap
from collections.abc import Callable, Mapping, Sequence
from html import escape

Outline = Mapping[str, Sequence[str]]


def as_text(title: str, sections: Outline, emphasised: Callable[[str], str] = str) -> str:
    lines = [emphasised(_printable(title))]
    for heading, sentences in sections.items():
        lines += ["", emphasised(f"  {heading}")]
        lines += [
            textwrap.fill(_printable(s), 100, initial_indent="    ", subsequent_indent="      ") for s in sentences
        ]
    return "\n".join([*lines, ""])


def as_html(title: str, sections: Outline) -> str:
    """It takes the notebook's own colours and font."""
    parts = [f'<p style="font-size:1.2em;font-weight:600;margin:0">{escape(title)}</p>'] * bool(title)
    for heading, (first, *rest) in sections.items():
        parts.append(f'<p style="opacity:.75;font-size:.85em;margin:1em 0 .1em">{escape(heading.upper())}</p>')
        parts.append(f'<p style="font-weight:600;margin:0">{escape(first)}</p>')
        parts += [f'<p style="margin:.15em 0">{escape(sentence)}</p>' for sentence in rest]
    # Without these classes Jupyter would typeset whatever stands between two dollar amounts.
    return f'<div class="tex2jax_ignore mathjax_ignore" style="max-width:52em;line-height:1.4">{"".join(parts)}</div>'


def _printable(text: str) -> str:
    """A column's name may hold control characters, which a terminal would obey."""
    return "".join(character if character.isprintable() else " " for character in text)
