"""HTML in which all text is escaped unless it is marked as markup."""

from __future__ import annotations

from html import escape

EMPTY_ELEMENTS = ("img", "input", "meta")


class Markup(str):
    """Text that is HTML already."""


def element(tag: str, /, *children: object, **attributes: object) -> Markup:
    """`class_` gives class, `aria_label` gives aria-label, and a False attribute is left out."""
    words = [tag]
    for key, value in attributes.items():
        name = key.rstrip("_").replace("_", "-")
        if value is not False:
            words.append(name if value is True else f'{name}="{escape(str(value))}"')
    start = f"<{' '.join(words)}>"
    if tag in EMPTY_ELEMENTS:
        return Markup(start)
    inside = "".join(c if isinstance(c, Markup) else escape(str(c)) for c in children)
    return Markup(f"{start}{inside}</{tag}>")
