"""The formats. To add one, name it here, and write a module of that name with a class `Reader`."""

import functools
from importlib import import_module
from typing import TYPE_CHECKING, Literal, get_args

if TYPE_CHECKING:
    from loopcost.logs.reader import FormatReader

Format = Literal[
    "claude-code",
    "codex",
    "openai-chat",
    "openai-responses",
    "pydantic-ai",
    "anthropic",
    "gemini",
    "bedrock-converse",
    "otlp",
    "langfuse",
    "opencode",
    "gemini-cli",
]
FORMATS = (*get_args(Format), "envelopes")  # The last only wraps records of the others, so nobody asks for it.


@functools.cache
def reader_type(name: str) -> "type[FormatReader]":
    """A format's module is imported when a record first needs it, which keeps a start quick."""
    reader: type[FormatReader] = import_module(f"{__name__}.{name.replace('-', '_')}").Reader
    return reader
