"""The cause and the place of a failed compilation, out of Numba's report of all that it tried."""

from __future__ import annotations

import inspect
import re
from typing import Any

from .._errors import ArgumentError
from .._terms import Term

# Lines that tell how Numba searched, and not what is wrong.
NOISE = re.compile(
    r"Failed in nopython|During:|There are \d+ cand|- Of which|Overload (in|of)|With argument"
    r"|Rejected as|raised from|No match|Enable logging|Internal error|- Resolution failure"
)


def compile_error(function: Any, terms: list[Term], error: Exception) -> ArgumentError:
    source = getattr(function, "py_func", function)
    text = re.sub(r"\x1b\[[0-9;]*m", "", str(error))
    places = re.findall(r'File "([^"]*)", line (\d+)', text)
    text = re.sub(r'File "[^"]*", line \d+.*(\n.+)*', "", text)
    text = re.sub(r"(?m)^(?:KeyError: )?('\w+')$", r"There is no field \1.", text)
    # What Numba says of `x += 1` for an array that is read-only.
    text = text.replace(
        "'NoneType' object has no attribute 'args'",
        "An operator may have changed an array in place that is declared as read.",
    )
    causes = re.findall(r"specific error:\s*(?:\w+Error: )?(.+)", text)
    lines = [line.strip() for line in (causes or text.splitlines())]
    lines = [line for line in lines if line and not NOISE.match(line)] or lines
    mine = [
        line for file, line in places if source.__code__.co_filename.endswith(file.lstrip("./"))
    ]
    given = [term for term in terms if term._role != "filter"]
    names = list(inspect.signature(source).parameters)[1:]
    return ArgumentError(
        f"Numba cannot compile {source.__name__}{f', at line {mine[-1]}' if mine else ''}:"
        + "".join(f"\n  {line}" for line in list(dict.fromkeys(lines))[:6])
        + "".join(f"\n{name} is {term}{_fields(term)}" for name, term in zip(names, given))
    )


def _fields(term: Term) -> str:
    layout = term._subject._layout if term._subjects else None
    return f" ({', '.join(layout.fields)})" if layout and layout.fields and not layout.bare else ""
