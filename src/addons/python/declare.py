"""Writes the C source of weft._native, with cffi's declarations taken from the headers.

usage: declare.py OUTPUT HEADER,HEADER,... COMPILER [FLAG...]
"""

import pathlib
import subprocess
import sys
import tempfile

import cffi
import pycparser
from pycparser import c_ast, c_generator

# cffi knows these, but pycparser must be told that they are types.
STANDARD_TYPES = ["bool", "size_t"] + [
    f"{sign}int{bits}_t" for sign in ("", "u") for bits in (8, 16, 32, 64)
]

ADDED = """
#define WEFT_NO_CELL ...
#define WEFT_NO_RANK ...
#define WEFT_VERSION_MAJOR ...
#define WEFT_VERSION_MINOR ...
#define WEFT_VERSION_PATCH ...
extern "Python" void wp_log(weft_status status, const char *message, void *user);
extern "Python" bool wp_write(const void *data, size_t size, void *user);
extern "Python" void wp_call(weft_batch *batch);
"""


def preprocess(includes: str, compiler: list[str]) -> str:
    with tempfile.TemporaryDirectory() as folder:
        for name in ("stdbool.h", "stddef.h", "stdint.h"):
            pathlib.Path(folder, name).touch()
        plain = ["-D__attribute__(x)=", "-D__asm__(...)=", "-DWEFT_EXPORT_INLINE_"]
        command = [*compiler, "-E", "-P", "-w", "-nostdinc", "-I", folder, *plain, "-x", "c", "-"]
        return subprocess.check_output(command, input=includes, text=True)


def declarations(source: str) -> str:
    """The types and the public functions, without bodies."""
    stubs = "".join(f"typedef int {name};" for name in STANDARD_TYPES)
    lines = []
    for node in pycparser.CParser().parse(stubs + source).ext[len(STANDARD_TYPES) :]:
        if isinstance(node, c_ast.FuncDef):
            node = node.decl
        if not (isinstance(node.type, c_ast.FuncDecl) and node.name.endswith("_")):
            lines.append(c_generator.CGenerator().visit(node) + ";")
    return "\n".join(lines)


def main() -> None:
    output, headers, *compiler = sys.argv[1:]
    includes = "".join(f'#include "{header}"\n' for header in headers.split(","))
    builder = cffi.FFI()
    builder.cdef(declarations(preprocess(includes, compiler)) + ADDED)
    builder.set_source("weft._native", includes)
    builder.emit_c_code(output)


if __name__ == "__main__":
    main()
