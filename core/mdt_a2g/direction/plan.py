"""The Plan: every decision about a line, as timed events that a person can edit."""

from typing import Any, Self, get_args

import msgspec
from msgspec.structs import replace

from mdt_a2g.direction.events import (
    BEAT,
    Emotion,
    Event,
    Gesture,
    Nod,
    Phrase,
    SpokenWord,
    Stance,
    Step,
)
from mdt_a2g.errors import InputError
from mdt_a2g.files import UNICODE, PathLike, atomic_output, read_text
from mdt_a2g.options import Options

FORMAT = 1


class Plan(msgspec.Struct, kw_only=True, forbid_unknown_fields=True):
    format: int = FORMAT
    seconds: float | None = None  # of the speech that it was made for
    options: Options = Options()
    gestures: list[Gesture] = []
    emotions: list[Emotion] = []
    phrases: list[Phrase] = []
    nods: list[Nod] = []
    stances: list[Stance] = []
    steps: list[Step] = []
    words: list[SpokenWord] = []

    @classmethod
    def load(cls, path: PathLike) -> Self:
        return cls.from_json(read_text(path, UNICODE), str(path))

    @classmethod
    def from_json(cls, text: str, name: str = "The plan") -> Self:
        try:
            content = msgspec.json.decode(text, type=dict[str, Any])
        except msgspec.DecodeError as error:
            raise InputError(f"{name} is not a plan: {_located(error, text)}") from error
        if not isinstance(content.get("format"), int) or "gestures" not in content:
            raise InputError(f'{name} is not a plan: it needs a "format" and a list of "gestures"')
        if content["format"] > FORMAT:
            raise InputError(f"{name} has the newer format {content['format']}; update MDT-A2G")
        return cls._from_content(content, name)

    @classmethod
    def _from_content(cls, content: dict[str, Any], name: str) -> Self:
        try:
            return msgspec.convert(content, cls)
        except msgspec.ValidationError as error:
            raise InputError(f"{name} is damaged: {_culprit(content) or error}") from error

    def checked(self) -> Self:
        """A copy, held to what a file must keep to, for a plan that was edited in Python."""
        return self._from_content(msgspec.to_builtins(self, enc_hook=float), "The plan")

    def save(self, path: PathLike) -> None:
        with atomic_output(path) as partial:
            partial.write_text(self.to_json(), "utf-8")

    def to_json(self) -> str:
        """With one event on each line."""
        parts = []
        for key, value in msgspec.structs.asdict(self.checked()).items():
            if key in _EVENT_KINDS and value:
                rows = ",\n".join(f"    {_inline(_without_blanks(event))}" for event in value)
                parts.append(f'  "{key}": [\n{rows}\n  ]')
            else:
                parts.append(f'  "{key}": {_inline(value)}')
        return "{\n" + ",\n".join(parts) + "\n}\n"

    def beats(self) -> list[Gesture]:
        """In order of time."""
        found = (gesture for gesture in self.gestures if gesture.name == BEAT and gesture.size)
        return sorted(found, key=_beginning)

    def described_after(self, time: float) -> list[str]:
        """The events that begin later."""
        return [
            describe(kind, number, event)
            for key, kind in _EVENT_KINDS.items()
            for number, event in enumerate(getattr(self, key), 1)
            if _beginning(event) > time
        ]

    def patched(self, other: Self, start: float, end: float) -> Self:
        """With the events that `other` begins between these seconds in place of its own."""

        def merged(key: str) -> list[Event]:
            kept = [e for e in getattr(self, key) if not start <= _beginning(e) <= end]
            taken = [e for e in getattr(other, key) if start <= _beginning(e) <= end]
            return sorted(kept + taken, key=_beginning)

        return replace(self, **{key: merged(key) for key in _EVENT_KINDS})


_EVENT_KINDS: dict[str, type[Event]] = {
    field.name: get_args(field.type)[0]
    for field in msgspec.structs.fields(Plan)
    if field.default_factory is list
}


def describe(kind: type[Event], number: int, event: object) -> str:
    """An event as a message names it: "gesture 3 ('wave' at 1.2 s)". `number` is from 1."""
    fields = msgspec.to_builtins(event)
    fields = fields if isinstance(fields, dict) else {}
    facts = [repr(fields[key]) for key in ("name", "text") if key in fields]
    facts += [f"at {fields[key]} s" for key in ("time", "start") if key in fields]
    label = f"{kind.__name__.removeprefix('Spoken').lower()} {number}"
    return f"{label} ({' '.join(facts)[:80]})" if facts else label


def _culprit(content: dict[str, Any]) -> str | None:
    for key, kind in _EVENT_KINDS.items():
        events = content.get(key)
        for number, event in enumerate(events if isinstance(events, list) else [], 1):
            try:
                msgspec.convert(event, kind)
            except msgspec.ValidationError as error:
                return f"{describe(kind, number, event)}: {str(error).replace('$.', '')}"
    return None


def _located(error: msgspec.DecodeError, text: str) -> str:
    """People look for a line, and msgspec gives a byte."""
    cause, _, byte = str(error).removesuffix(")").partition(" (byte ")
    if not byte:
        return cause
    line = text.encode()[: int(byte)].count(b"\n") + 1
    return f"{cause} on line {line}"


def _without_blanks(event: Event) -> dict[str, Any]:
    """All that a person is likely to look for, and whatever else is set."""
    fields = msgspec.to_builtins(event)
    unset = {"hold": None, "variant": 1, "target": None, "direction": None, "form": None}
    return {name: v for name, v in fields.items() if name not in unset or v != unset[name]}


def _inline(value: object) -> str:
    return msgspec.json.format(msgspec.json.encode(value), indent=0).decode()


def _beginning(event: Any) -> float:
    return event.time if isinstance(event, Gesture | Nod) else event.start
