"""Text that no chat or mail program takes for markup, a mention, a link or a header.

Every service has its own syntax and its own escapes, so the characters that matter to any become look-alikes.
"""

import re
import unicodedata

LONGEST_LINE = 400

_LOOK_ALIKES = str.maketrans("<>@&*`~|\\", "\u2039\u203a\uff20\uff06\u2217\u02cb\u223c\u2223\u29f5")
_BREAKS = (
    (re.compile(r"\]\("), "] ("),  # a Markdown link
    (re.compile(r":(?=//)"), "\u2236"),  # a bare one
    (re.compile(r"(?<=www)\.", re.IGNORECASE), "\u2024"),
    (re.compile(r"(?<![^\W_])_|_(?![^\W_])"), "\u02cd"),  # emphasis; inside a word, as in layer_norm, it is harmless
    (re.compile(r"^\s*#"), "\uff03"),  # a heading
)
_INVISIBLE = ("Cc", "Cf", "Cs", "Zl", "Zp")


def inert(line: str) -> str:
    shortened = line if len(line) <= LONGEST_LINE else line[:LONGEST_LINE] + "…"
    text = "".join(" " if unicodedata.category(c) in _INVISIBLE else c for c in shortened).translate(_LOOK_ALIKES)
    for pattern, replacement in _BREAKS:
        text = pattern.sub(replacement, text)
    return text
