"""The formats. To add one, name its module here, and give that module a class `Reader`."""

import functools
from importlib import import_module
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from loopcost.logs.reader import FormatReader

# A record is offered to each in turn. The last only wraps records of the others.
READERS = (
    "claude_code",
    "codex",
    "openai",
    "pydantic_ai",
    "anthropic",
    "gemini",
    "bedrock_converse",
    "otlp",
    "claude_code_events",
    "langfuse",
    "opencode",
    "gemini_cli",
    "pi",
    "envelopes",
)

# What a user may say of the records that have no marks of their own, and the reader that then takes them.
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
UNMARKED_READERS: dict[Format, str] = {
    "claude-code": "anthropic",
    "anthropic": "anthropic",
    "codex": "openai",
    "openai-responses": "openai",
    "pydantic-ai": "pydantic_ai",
}


@functools.cache
def reader_type(name: str) -> "type[FormatReader]":
    """A format's module is imported when a record first needs it, which keeps a start quick."""
    reader: type[FormatReader] = import_module(f"{__name__}.{name}").Reader
    return reader
