"""The base of the C structs in each layouts.py."""

import struct
from collections.abc import Iterator
from typing import Any, ClassVar, Self, get_args


class Struct:
    """A subclass is a dataclass. Each field is a number, bytes, a Struct or a list of them, and has
    one code in `codes`, which are those of the struct module."""

    SIZE: ClassVar[int]
    _format: ClassVar[struct.Struct]
    _widths: ClassVar[dict[str, int]]  # of the fields that are packed as bytes
    _nested: ClassVar[dict[str, Any]]

    def __init_subclass__(cls, codes: str) -> None:
        cls._format = struct.Struct(f"<{codes}")
        cls.SIZE = cls._format.size
        fields = cls.__annotations__
        own = zip(fields, (code for code in codes.split() if code[-1] != "x"), strict=True)
        cls._widths = {name: int(code[:-1]) for name, code in own if code[-1] == "s"}
        cls._nested = {name: kind for name, kind in fields.items() if kind not in (int, bytes)}

    def __bytes__(self) -> bytes:
        """An array that is given too little ends in zeroes, as in C."""
        values = vars(self).copy()
        for name, width in self._widths.items():
            parts = values[name] if isinstance(values[name], list) else [values[name]]
            values[name] = b"".join(map(bytes, parts))
            if len(values[name]) > width:
                raise ValueError(f"{type(self).__name__}.{name} holds at most {width} bytes")
        return self._format.pack(*values.values())

    @classmethod
    def read(cls, data: bytes, offset: int = 0) -> Self:
        made = cls(*cls._format.unpack_from(data, offset))
        for name, kind in cls._nested.items():
            raw, items = getattr(made, name), get_args(kind)
            setattr(made, name, list(items[0].read_all(raw)) if items else kind.read(raw))
        return made

    @classmethod
    def read_all(cls, data: bytes) -> Iterator[Self]:
        """As many whole ones as there are."""
        return (cls.read(data, at) for at in range(0, len(data) - cls.SIZE + 1, cls.SIZE))
