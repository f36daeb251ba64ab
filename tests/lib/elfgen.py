"""Makes ELF files that have symbols and no real code.

    Elf({"main": (0x210, 0x40)}, build_id=bytes(range(20))).encode(bits=32, order="big")

The code lies at TEXT in the file, and is loaded BIAS higher. A symbol's place is given as its offset in the file.
"""
import struct
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

TEXT, TEXT_SIZE, BIAS = 0x200, 0x200, 0x401000
NOTYPE, OBJECT, FUNC = range(3)
LOCAL, GLOBAL, WEAK = range(3)
PROGBITS, SYMTAB, STRTAB, NOTE, DYNSYM = 1, 2, 3, 7, 11
ARM, RISCV = 40, 243


class Symbol(NamedTuple):
    offset: int
    size: int
    type: int = FUNC
    binding: int = GLOBAL


@dataclass
class Elf:
    """A stripped file has its SYMBOLS as those that it exports."""
    symbols: Mapping[str, tuple[int, ...]] = field(default_factory=dict)
    build_id: bytes = b""
    stripped: bool = False
    machine: int = RISCV

    def encode(self, bits: int = 64, order: str = "little", names_size: int | None = None) -> bytes:
        """NAMES_SIZE is a false size for the symbols' names."""
        def pack(layout: str, *values: int) -> bytes:
            return struct.pack("<>"[order == "big"] + layout.replace("W", "IQ"[bits == 64]), *values)

        def symbol(name: int, address: int, size: int, info: int, section: int) -> bytes:
            if bits == 64:
                return pack("IBBHWW", name, info, 0, section, address, size)
            return pack("IWWBBH", name, address, size, info, 0, section)

        names, table = b"\0", symbol(0, 0, 0, 0, 0)
        for name, place in self.symbols.items():
            offset, size, type, binding = Symbol(*place)
            table += symbol(len(names), offset + BIAS, size, binding << 4 | type, 1)
            names += name.encode() + b"\0"
        note = pack("III", 4, len(self.build_id), 3) + b"GNU\0" + self.build_id if self.build_id else b""
        body, sections = b"", [pack("IIWWWWIIWW", *[0] * 10)]
        for type, flags, link, data in [(PROGBITS, 6, 0, bytes(TEXT_SIZE)), (NOTE, 2, 0, note),
                                        (DYNSYM if self.stripped else SYMTAB, 0, 4, table), (STRTAB, 0, 0, names)]:
            size = names_size if type == STRTAB and names_size else len(data)
            sections.append(pack("IIWWWWIIWW", 0, type, flags, TEXT + BIAS + len(body), TEXT + len(body), size, link, 0,
                                 4, len(symbol(0, 0, 0, 0, 0)) * (data is table)))
            body += data + bytes(-len(data) % 8)
        place = TEXT, TEXT + BIAS, TEXT + BIAS, TEXT_SIZE, TEXT_SIZE
        segment = pack("IIWWWWWW", 1, 5, *place, 0x1000) if bits == 64 else pack("IWWWWWII", 1, *place, 5, 0x1000)
        size = 64 if bits == 64 else 52
        header = (b"\x7fELF" + bytes([bits // 32, 1 + (order == "big"), 1])).ljust(16, b"\0") + pack(
            "HHIWWWIHHHHHH", 3, self.machine, 1, 0, size, TEXT + len(body), 0, size, len(segment), 1, len(sections[0]),
            len(sections), 0)
        return (header + segment).ljust(TEXT, b"\0") + body + b"".join(sections)
