"""Messages: what there is to say, kept apart from the language that it is said in.

A message is a `str` that reads as English, and that remembers its template and arguments. So it can be stored
as facts and rendered later in the reader's language. Build sentences with `say`, `counted` and `joined` only:
an f-string or a `+` gives plain text, which stays English.
"""

import math
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from gettext import NullTranslations
from typing import Any, Self

AS_FACTS = {"facts": True}
"""The context under which pydantic writes messages as facts. Without it, they are rendered."""

_catalogue: ContextVar[NullTranslations | None] = ContextVar("catalogue", default=None)


class Message(str):
    """A template with `str.format` fields, and their arguments. With a `plural`, the argument `count` chooses."""

    template: str
    plural: str | None
    arguments: Mapping[str, Any]

    def __new__(cls, template: str, arguments: Mapping[str, Any], plural: str | None = None) -> Self:
        english = template if plural is None or arguments["count"] == 1 else plural
        message = super().__new__(cls, english.format_map(arguments))
        message.template, message.plural, message.arguments = template, plural, arguments
        return message

    def __reduce__(self) -> tuple[Any, ...]:
        return _from_facts, (self.facts(),)

    def translated(self, catalogue: NullTranslations) -> str:
        if self.plural is None:
            template = catalogue.gettext(self.template)
        else:
            template = catalogue.ngettext(self.template, self.plural, self.arguments["count"])
        return template.format_map({name: render(value) for name, value in self.arguments.items()})

    def mentions(self) -> Iterator[Any]:
        """Yield its arguments, and those of the messages among them."""
        for argument in self.arguments.values():
            for value in argument if isinstance(argument, list) else [argument]:
                yield from value.mentions() if isinstance(value, Message) else [value]

    def facts(self) -> dict[str, Any]:
        """Return the message as JSON's types."""
        facts: dict[str, Any] = {"say": self.template}
        if self.plural is not None:
            facts["plural"] = self.plural
        if self.arguments:
            facts["with"] = {name: to_facts(value) for name, value in self.arguments.items()}
        return facts

    @classmethod
    def __get_pydantic_core_schema__(cls, *_: Any) -> Any:
        from pydantic_core import core_schema as schema

        stored = schema.no_info_after_validator_function(_from_facts, schema.dict_schema())
        return schema.json_or_python_schema(
            json_schema=stored,
            python_schema=schema.union_schema([schema.is_instance_schema(cls), stored]),
            serialization=schema.plain_serializer_function_ser_schema(_serialised, info_arg=True),
        )

    @classmethod
    def __get_pydantic_json_schema__(cls, *_: Any) -> dict[str, Any]:
        return {"type": "string"}


class _Joined(Message):
    """Parts with a separator between them."""

    def __new__(cls, parts: Iterable[str], separator: str) -> Self:
        parts = list(parts)
        message = str.__new__(cls, separator.join(parts))
        message.arguments = {"join": parts, "by": separator}
        return message

    def translated(self, catalogue: NullTranslations) -> str:
        text = render(self.arguments["by"]).join(map(render, self.arguments["join"]))
        return text.replace("。 ", "。")  # No space follows a Chinese full stop.

    def facts(self) -> dict[str, Any]:
        return {"join": list(map(to_facts, self.arguments["join"])), "by": to_facts(self.arguments["by"])}


Words = Message | str  # In this order: pydantic would otherwise write a message as the `str` that it also is.
"""The type of a pydantic field that holds a message, or text that needs no translation, such as a user's."""


def say(template: str, /, **arguments: Any) -> Message:
    """Make a message. The template must be a literal, so that Babel finds it."""
    return Message(template, arguments)


def phrase(text: str) -> Message:
    """Make a message of words that are written elsewhere, such as the help of a setting."""
    return Message(text.replace("{", "{{").replace("}", "}}"), {}) if text else _Joined([], "")


def term(word: str, setting: str = "") -> str:
    """Return, in the reader's language, a word that programs also use: a role, a kind, or a value of a setting."""
    catalogue = _catalogue.get()
    if not (catalogue and word):
        return word
    in_setting = catalogue.pgettext(setting, word)  # A few words mean something else in one setting.
    return catalogue.pgettext("term", word) if in_setting == word else in_setting


def counted(singular: str, plural: str, count: int, /, **arguments: Any) -> Message:
    """Make a message whose wording depends on `count`, which is also one of its arguments."""
    return Message(singular, {"count": int(count), **arguments}, plural)


def joined(parts: Iterable[str], separator: str | None = None) -> Message:
    """Join messages or text, by default as a list with commas."""
    return _Joined(parts, say(", ") if separator is None else separator)


def sentences(*parts: str | None) -> Message:
    """Join sentences, leaving out those that are empty."""
    return _Joined(filter(None, parts), say(" "))


def listing(names: Iterable[object], most: int = 12) -> Message:
    """Quote and join names, cutting a long list short."""
    names = list(names)
    quoted = joined(say("'{name}'", name=name) for name in names[:most])
    return quoted if len(names) <= most else say("{names} and {count} more", names=quoted, count=len(names) - most)


def render(value: Any) -> Any:
    """Return a message as plain text in the reader's language, and anything else as it is."""
    if not isinstance(value, Message):
        return value
    catalogue = _catalogue.get()
    return str(value) if catalogue is None else value.translated(catalogue)


@contextmanager
def translated_by(catalogue: NullTranslations | None) -> Iterator[None]:
    """Render in a catalogue's language within a `with` block, in this thread."""
    token = _catalogue.set(catalogue)
    try:
        yield
    finally:
        _catalogue.reset(token)


def to_facts(value: Any) -> Any:
    """Return a message, or an argument of one, as JSON's types."""
    if isinstance(value, Message):
        return value.facts()
    if hasattr(value, "item"):  # One of NumPy's scalars
        value = value.item()
    if isinstance(value, float) and not math.isfinite(value):
        return {"number": str(value)}
    return value if isinstance(value, int | float | None) else str(value)


def from_facts(value: Any) -> Any:
    """Reverse `to_facts`."""
    return _from_facts(value) if isinstance(value, dict) else value


def _from_facts(facts: Mapping[str, Any]) -> Any:
    if "number" in facts:
        return float(facts["number"])
    if "join" in facts:
        return _Joined(map(from_facts, facts["join"]), from_facts(facts["by"]))
    if "say" not in facts:
        raise ValueError("This is neither text nor a message")
    arguments = {name: from_facts(value) for name, value in facts.get("with", {}).items()}
    return Message(facts["say"], arguments, facts.get("plural"))


def _serialised(value: Any, info: Any) -> Any:
    return to_facts(value) if info.context == AS_FACTS else render(value)
