"""Compiling C kernels against the copy of the library that is in this package."""

from __future__ import annotations

import ctypes
import os
import pathlib
import shlex
import subprocess
import tempfile
from collections.abc import Sequence

from . import _native
from ._component import Registered
from ._errors import ArgumentError, FileError
from ._layout import Field, Layout, is_entity


def library_path() -> str:
    """The shared object that exports the C API. Kernels link it, and ctypes can open it."""
    return str(_native.__file__)


def include_path() -> str:
    """The folder that holds weft/weft.h."""
    return str(pathlib.Path(__file__).with_name("include"))


def _declaration(field: Field, name: str) -> str:
    if not name.isidentifier():
        raise ArgumentError(f"{name!r} cannot be a name in C")
    size, kind = field.base.itemsize, field.base.kind
    if kind in "SV":
        return f"char {name}[{size}]"
    scalar = {"b": "bool", "i": f"int{8 * size}_t", "u": f"uint{8 * size}_t"}.get(kind)
    scalar = (
        "weft_entity" if is_entity(field.base) else scalar or ("float" if size == 4 else "double")
    )
    return f"{scalar} {name}" + "".join(f"[{length}]" for length in field.shape)


def _typedef(layout: Layout) -> str:
    if not layout.fields:
        return ""
    whole = _declaration(next(iter(layout.fields.values())), layout.name)
    if not layout.bare:
        members = "".join(f"{_declaration(f, f.name)}; " for f in layout.fields.values())
        whole = f"struct {layout.name} {{ {members}}} {layout.name}"
    return f"typedef {whole};\n"


def compile_c(source: str, *types: Registered, flags: Sequence[str] = ()) -> ctypes.CDLL:
    """Compiles C with `cc`, or with $CC, and loads it. The result has its functions as attributes.

    The source comes after weft/weft.h and a typedef for each of `types`.
    """
    typedefs = "".join(_typedef(given._layout) for given in types)
    text = f'#include <weft/weft.h>\n{typedefs}#line 1 "source"\n{source}\n'
    with tempfile.TemporaryDirectory() as folder:
        output = os.path.join(folder, "kernels.so")
        command = shlex.split(os.environ.get("CC", "cc"))
        command += ["-O3", "-ffp-contract=off", "-fno-math-errno", "-shared", "-fPIC"]
        command += ["-Werror=implicit-function-declaration", "-I", include_path(), "-o", output]
        # Or a helper with a name such as `step` would be replaced by the C library's function.
        command += ["-Wl,-Bsymbolic"]
        command += ["-x", "c", "-", "-x", "none", library_path(), "-lm", *flags]
        try:
            done = subprocess.run(command, input=text, text=True, capture_output=True)
        except OSError as error:
            raise FileError(f"cannot run the C compiler: {error}") from None
        if done.returncode:
            raise ArgumentError(f"the C does not compile:\n{done.stderr}")
        try:
            return ctypes.CDLL(output)
        except OSError as error:
            raise ArgumentError(f"the C does not load: {error}") from None
