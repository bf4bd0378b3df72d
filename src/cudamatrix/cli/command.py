"""Turns a plain function into an invoke task, and is the one place where errors are printed."""

import errno
import inspect
import os
import signal
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from invoke.exceptions import Exit
from invoke.parser.argument import Argument
from invoke.tasks import Task

from cudamatrix.compat.versions import InvalidValue
from cudamatrix.console import say
from cudamatrix.errors import BadInput, CudamatrixError, HostUnable

if TYPE_CHECKING:
    from cudamatrix.plan import Plan

FILTER_HELP = {
    "cuda": "Only this CUDA, such as 12.8. In every filter, a comma separates alternatives.",
    "cudnn": "Only this cuDNN, such as 9.10.",
    "torch": "Only this torch, such as 2.10.0, or none.",
    "python": "Only this Python, such as 3.12.",
    "flavor": "Only runtime or devel.",
    "platform": "Only linux/amd64 or linux/arm64.",
    "name": "Only the row or image of this name.",
}
SELECTION_HELP = {"matrix": "The matrix file (default: matrix.yaml).", **FILTER_HELP}
_COMMON_HELP = {
    "json": "Print one JSON value.",
    "evidence": "The folder of records (default: evidence/ by the matrix).",
}

# A task with a parameter `filters` gets the filters alone.
Filters = dict[str, str | None]


class Selection:
    """A task with a parameter `selection` gets --matrix and the filters, and receives them as this."""

    def __init__(self, matrix: str | None, filters: Filters) -> None:
        self.path = Path(matrix or "matrix.yaml")
        self.named = bool(matrix)
        self.filters = filters

    @property
    def is_narrowed(self) -> bool:
        return any(self.filters.values())

    def plan(self) -> "Plan":
        from cudamatrix.plan import make_plan, parse_filter

        wanted = parse_filter(self.filters)
        return make_plan(self.path).only(wanted)


class _Task(Task[Callable[..., None]]):
    def get_arguments(self, ignore_unknown_help: bool | None = None) -> list[Argument]:
        """invoke uses the help texts up as it reads them."""
        texts = dict(self.help)
        arguments = super().get_arguments(ignore_unknown_help)
        self.help = texts
        return arguments


def command(**helps: str) -> Callable[[Callable[..., None]], "Task[Callable[..., None]]"]:
    """The keywords are the help texts of the function's parameters. A default of `()` makes a flag repeatable."""

    def decorate(body: Callable[..., None]) -> "Task[Callable[..., None]]":
        own = dict(inspect.signature(body).parameters)
        selects, filters = (own.pop(name, None) is not None for name in ("selection", "filters"))
        repeatable = [name for name, parameter in own.items() if parameter.default == ()]
        positional = [name for name, parameter in own.items() if parameter.default is parameter.empty]
        # No number is ever a default: invoke would cast by it, and turn 12.10 into 12.1.
        defaults = {name: None if name in repeatable else parameter.default for name, parameter in own.items()}
        defaults |= dict.fromkeys(SELECTION_HELP if selects else FILTER_HELP if filters else ())

        def run(_context: object, /, **given: Any) -> None:
            if any(given[name] in ("--help", "-h") for name in positional):  # invoke takes it for the value
                from cudamatrix.cli.program import program

                return program().run(["cudamatrix", "--help", body.__name__])
            if selects or filters:
                given["filters"] = {name: given.pop(name, None) for name in FILTER_HELP}
            if selects:
                given["selection"] = Selection(given.pop("matrix", None), given.pop("filters"))
            return _run_politely(lambda: body(**given))

        keyword = inspect.Parameter.POSITIONAL_OR_KEYWORD
        parameters = [inspect.Parameter(name, keyword, default=default) for name, default in defaults.items()]
        run.__signature__ = inspect.Signature([inspect.Parameter("_context", keyword), *parameters])  # type: ignore[attr-defined]
        run.__name__, run.__doc__, run.__module__ = body.__name__, body.__doc__, body.__module__
        texts = {name: (_COMMON_HELP | SELECTION_HELP | helps)[name] for name in defaults}
        return _Task(run, help=texts, iterable=repeatable, auto_shortflags=False)

    return decorate


def _run_politely(work: Callable[[], None]) -> None:
    # A cancelled CI job should clean up as Ctrl-C does.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        return work()
    except CudamatrixError as error:
        message, code = str(error), error.exit_code
    except InvalidValue as error:
        message, code = str(error), BadInput.exit_code
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise Exit(code=128 + signal.SIGPIPE) from None
    except OSError as error:
        full = error.errno in (errno.ENOSPC, errno.EDQUOT)
        message = f"{error.filename or 'this host'}: {error.strerror or error}"
        message, code = message + "; `cudamatrix disk` shows what we hold" * full, HostUnable.exit_code
    except KeyboardInterrupt:
        message, code = "interrupted; run it again to carry on", 128 + signal.SIGINT
    say(f"error: {message}")
    raise Exit(code=code)
