"""The exceptions, and which of the library's statuses each stands for."""

from ._native import ffi, lib


class Error(Exception):
    """The base of every error that Weft raises."""


class ArgumentError(Error, ValueError):
    """A value, a type or a term is wrong, or past a limit."""


class MissingError(Error, LookupError):
    """An entity is dead or lacks the component, or a handle is stale or another world's."""


class StateError(Error, RuntimeError):
    """The call is not allowed from this place or at this time."""


class KernelError(Error, RuntimeError):
    """A kernel raised an exception, failed its batch, or touched what it did not declare."""


class FileError(Error, OSError):
    """The system refused, or a file is damaged, is newer, or does not fit the world."""


class OutOfMemoryError(Error, MemoryError):
    """An allocation failed."""


class ViewError(Error, BufferError):
    """A view has ended, or an array that was made from one keeps the world from changing."""


_BY_STATUS: dict[int, type[Error]] = {
    lib.WEFT_ERROR_MEMORY: OutOfMemoryError,
    lib.WEFT_ERROR_HANDLE: MissingError,
    lib.WEFT_ERROR_MISSING: MissingError,
    lib.WEFT_ERROR_STATE: StateError,
    lib.WEFT_ERROR_ACCESS: KernelError,
    lib.WEFT_ERROR_CALLBACK: KernelError,
    lib.WEFT_ERROR_SYSTEM: FileError,
    lib.WEFT_ERROR_FORMAT: FileError,
    lib.WEFT_ERROR_VERSION: FileError,
    lib.WEFT_ERROR_SCHEMA: FileError,
}


def error_for(status: int, messages: list[str]) -> Error:
    text = "\n".join(messages) or ffi.string(lib.weft_status_name(status)).decode()
    return _BY_STATUS.get(status, ArgumentError)(text)
