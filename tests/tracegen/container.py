"""Puts metadata and pages together as a trace.dat of version 6 or 7."""
import ctypes
import zlib
from collections.abc import Mapping
from dataclasses import dataclass

from .layouts import Layout
from .pages import ByteOrder

DONE, DATE, CPUSTAT, BUFFER, TRACECLOCK, UNAME, OFFSET, CPUCOUNT, TIME_SHIFT, TSC2NSEC = 0, 1, 2, 3, 4, 5, 7, 8, 12, 14
VERSION, STRINGS, FIRST_METADATA = 9, 15, 16

Option = tuple[int, bytes]


@dataclass
class Encoding:
    """How a trace is saved. None of it changes what the trace says."""
    version: int = 7
    compression: str = "none"  # or "zstd" or "zlib", in version 7
    order: ByteOrder = "little"
    long_size: int = 8
    page_size: int = 4096
    kernel: str = "6.1"  # one of layouts.KERNELS
    chunk_pages: int = 10
    short_sizes: bool = True  # as before trace-cmd 3.2: a compressed CPU's size leaves out its chunk count
    absolute_stamps: bool = False  # before every record
    long_records: bool = False  # every record with a length word
    discards: bool = False  # padding between records

    def number(self, value: int, size: int) -> bytes:
        return value.to_bytes(size, self.order)

    def sized(self, data: bytes, size: int) -> bytes:
        return self.number(len(data), size) + data

    def compressed(self, plain: bytes) -> bytes:
        packed = zlib.compress(plain) if self.compression == "zlib" else zstd_compress(plain)
        return self.number(len(packed), 4) + self.number(len(plain), 4) + packed


@dataclass
class Instance:
    name: str  # "" for the top one
    clock: str
    page_size: int
    cpus: list[list[bytes]]  # the pages of each


def zstd_compress(plain: bytes) -> bytes:
    compress = ctypes.CDLL("libzstd.so.1").ZSTD_compress
    compress.argtypes = ctypes.c_char_p, ctypes.c_size_t, ctypes.c_char_p, ctypes.c_size_t, ctypes.c_int
    compress.restype = ctypes.c_size_t
    room = ctypes.create_string_buffer(len(plain) * 2 + 1024)
    size = compress(room, len(room), plain, len(plain), 1)
    return room.raw[:size]


def metadata(how: Encoding, layouts: Mapping[str, Layout], symbols: bytes, printk_formats: bytes,
             comms: bytes) -> list[bytes]:
    """The six parts, in the order of version 6 and of their section numbers."""
    start = 8 + how.long_size
    page = "".join(f"\tfield: {field};\toffset:{offset};\tsize:{size};\tsigned:{signed};\n"
                   for field, offset, size, signed in [
                       ("u64 timestamp", 0, 8, 0), ("local_t commit", 8, how.long_size, 1), ("int overwrite", 8, 1, 1),
                       ("char data", start, how.page_size - start, 0)])
    entry = (
        "# compressed entry header\n\ttype_len    :    5 bits\n\ttime_delta  :   27 bits\n\tarray       :   32 bits\n\n"
        "\tpadding     : type == 29\n\ttime_extend : type == 30\n\ttime_stamp : type == 31\n"
        "\tdata max type_len  == 28\n")
    systems: dict[str, list[bytes]] = {}
    for layout in layouts.values():
        systems.setdefault(layout.system, []).append(how.sized(layout.text, 8))
    formats = {system: how.number(len(texts), 4) + b"".join(texts) for system, texts in systems.items()}
    return [b"header_page\0" + how.sized(page.encode(), 8) + b"header_event\0" + how.sized(entry.encode(), 8),
            formats.pop("ftrace"),
            how.number(len(formats), 4) + b"".join(name.encode() + b"\0" + each for name, each in formats.items()),
            how.sized(symbols, 4), how.sized(printk_formats, 4), how.sized(comms, 8)]


def file_header(how: Encoding) -> bytearray:
    return bytearray(b"\x17\x08\x44tracing%d\0" % how.version + bytes([how.order == "big", how.long_size]) +
                     how.number(how.page_size, 4))


def option(how: Encoding, identifier: int, data: bytes) -> bytes:
    return how.number(identifier, 2) + how.sized(data, 4)


def version_6(how: Encoding, parts: list[bytes], options: list[Option], instances: list[Instance]) -> bytes:
    out = file_header(how) + b"".join(parts) + how.number(len(instances[0].cpus), 4) + b"options  \0"
    out += b"".join(option(how, *each) for each in [*options, (TRACECLOCK, b"")])
    pointers = {}
    for instance in instances[1:]:
        pointers[instance.name] = len(out) + 6
        out += option(how, BUFFER, bytes(8) + instance.name.encode() + b"\0")
    out += how.number(DONE, 2)
    for instance in instances:
        if instance.name:
            out[pointers[instance.name]:pointers[instance.name] + 8] = how.number(len(out), 8)
        out += b"flyrecord\0"
        table = len(out)
        out += bytes(16 * len(instance.cpus)) + how.sized(f"[{instance.clock}]\n".encode(), 8)
        for cpu, pages in enumerate(instance.cpus):
            out += bytes(-len(out) % how.page_size)
            data = b"".join(pages)
            out[table + 16 * cpu:table + 16 * cpu + 16] = how.number(len(out), 8) + how.number(len(data), 8)
            out += data
    return bytes(out)


def section(how: Encoding, identifier: int, data: bytes, compressed: bool = False) -> bytes:
    return how.number(identifier, 2) + how.number(compressed, 2) + how.number(0, 4) + how.sized(data, 8)


def cpu_data(how: Encoding, instance: Instance, offset: int) -> tuple[bytes, Option]:
    """The body of an instance's section, which will start at OFFSET, and the option that locates it."""
    body, places = bytearray(), []
    for cpu, pages in enumerate(instance.cpus):
        if not pages:
            continue
        body += bytes(-(offset + 16 + len(body)) % instance.page_size)
        data, unstated = b"".join(pages), 0
        if how.compression != "none":
            step = how.chunk_pages * instance.page_size
            chunks = [how.compressed(data[at:at + step]) for at in range(0, len(data), step)]
            data, unstated = how.number(len(chunks), 4) + b"".join(chunks), 4 * how.short_sizes
        places.append(how.number(cpu, 4) + how.number(offset + 16 + len(body), 8) + how.number(len(data) - unstated, 8))
        body += data
    return bytes(body), (BUFFER, how.number(offset, 8) + f"{instance.name}\0{instance.clock}\0".encode() +
                         how.number(instance.page_size, 4) + how.number(len(places), 4) + b"".join(places))


def version_7(how: Encoding, parts: list[bytes], options: list[Option], instances: list[Instance]) -> bytes:
    packing = how.compression != "none"
    out = file_header(how) + how.compression.encode() + (b"\x001.0\0" if packing else b"\0\0")

    def add_section(identifier: int, data: bytes) -> None:
        out.extend(section(how, identifier, how.compressed(data) if packing else data, packing))

    def add_options(pointer: int, listed: list[Option]) -> int:
        """Returns where the offset of the next options section goes."""
        out[pointer:pointer + 8] = how.number(len(out), 8)
        out.extend(section(how, DONE, b"".join(option(how, *each) for each in [*listed, (DONE, bytes(8))])))
        return len(out) - 8

    pointer, sections, buffers = len(out), [], []
    out += bytes(8)
    for identifier, part in enumerate(parts, FIRST_METADATA):
        sections.append((identifier, how.number(len(out), 8)))
        add_section(identifier, part)
    pointer = add_options(pointer, [*sections, (TRACECLOCK, f"[{instances[0].clock}]\n\0".encode()),
                                    (CPUCOUNT, how.number(len(instances[0].cpus), 4)), *options])
    for instance in instances:
        body, located = cpu_data(how, instance, len(out))
        out += section(how, BUFFER, body, packing)
        buffers.append(located)
    add_options(pointer, buffers)
    add_section(STRINGS, b"generated\0")
    return bytes(out)
