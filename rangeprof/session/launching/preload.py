"""A shared library, written byte by byte, that starts Python inside a native x86-64 program."""

import struct
import sys

# What its initialiser calls, in this order, and the flags that it sets first.
FUNCTIONS = "Py_SetProgramName", "Py_InitializeEx", "PyRun_SimpleString", "PyEval_SaveThread"
FLAGS = "Py_IgnoreEnvironmentFlag", "Py_NoSiteFlag"

_IMPORTS = b"dlsym", b"dlopen"
_HEADERS = 64 + 4 * 56  # the file's, and those of its four segments
_PAGE = 4096
_RTLD_NOW_GLOBAL = 0x102


class _Image(bytearray):
    """The read-only part of the file, in which an offset is also an address."""

    def put(self, data: bytes) -> int:
        self += bytes(-len(self) % 8)
        start = len(self)
        self += data
        return start

    def relative(self, opcode: str, target: int) -> None:
        self += bytes.fromhex(opcode)
        self += struct.pack("<i", target - len(self) - 4)


def _initialiser(image: _Image, got: int, libpython: bytes, code: str) -> int:
    """It does nothing in a program that has a Python of its own, or cannot load this one."""
    names = {name: image.put(name.encode() + b"\0") for name in (*FUNCTIONS, *FLAGS)}
    executable = image.put(sys.executable.encode("utf-32-le", "surrogatepass") + bytes(4))
    library, source = image.put(libpython + b"\0"), image.put(code.encode() + b"\0")

    def find(name: str) -> None:
        image.extend(b"\x31\xff")  # xor edi, edi
        image.relative("488d35", names[name])  # lea rsi
        image.relative("ff15", got)  # call dlsym

    leave = image.put(b"\x5b\xc3")  # pop rbx; ret
    entry = image.put(b"\x53")  # push rbx, which aligns the stack
    find(FUNCTIONS[1])
    image.relative("4885c0 0f85", leave)  # test rax, rax; jnz
    image.relative("488d3d", library)  # lea rdi
    image.extend(b"\xbe" + struct.pack("<I", _RTLD_NOW_GLOBAL))  # mov esi
    image.relative("ff15", got + 8)  # call dlopen
    image.relative("4885c0 0f84", leave)  # test rax, rax; jz
    for name in FLAGS:
        find(name)
        image.extend(b"\xc7\x00\x01\0\0\0")  # mov dword [rax], 1
    # Py_InitializeEx(0) installs no signal handlers.
    for name, argument in zip(FUNCTIONS, (executable, 0, source, 0), strict=True):
        find(name)
        if argument:
            image.relative("488d3d", argument)  # lea rdi
        else:
            image.extend(b"\x31\xff")  # xor edi, edi
        image.extend(b"\xff\xd0")  # call rax
    image.relative("e9", leave)  # jmp
    return entry


def library(libpython: bytes, code: str) -> bytes:
    """For LD_PRELOAD: it runs `code` before the program's `main`, and then releases the GIL."""
    got = (len(code.encode()) // _PAGE + 8) * _PAGE  # past the rest, with the longest paths
    image = _Image(_HEADERS)
    strings = b"\0".join([b"", b"libdl.so.2", *_IMPORTS, b""])
    symbols = [struct.pack("<IB19x", strings.index(name), 0x12) for name in _IMPORTS]
    relocations = b"".join(struct.pack("<QIIq", got + 8 * i, 6, i + 1, 0) for i in (0, 1))
    dynamic = {
        1: 1,  # DT_NEEDED, for a glibc that keeps dlopen apart
        4: image.put(struct.pack("<6I", 1, 3, 0, 0, 0, 0)),  # DT_HASH: nothing is exported
        5: image.put(strings),  # DT_STRTAB
        6: image.put(bytes(24) + b"".join(symbols)),  # DT_SYMTAB
        7: image.put(relocations),  # DT_RELA, each an R_X86_64_GLOB_DAT
        8: len(relocations),
        9: 24,
        10: len(strings),
        11: 24,
        12: _initialiser(image, got, libpython, code),  # DT_INIT
        0: 0,
    }
    data = bytes(16) + b"".join(struct.pack("<QQ", *entry) for entry in dynamic.items())
    segments = [  # type, permissions, start and size: two to load, the dynamic one, and the stack
        (1, 5, 0, len(image)),
        (1, 6, got, len(data)),
        (2, 6, got + 16, len(data) - 16),
        (0x6474E551, 6, 0, 0),
    ]
    header = struct.pack("<16sHHIQQQIHHH6x", b"\x7fELF\2\1\1", 3, 62, 1, 0, 64, 0, 0, 64, 56, 4)
    image[:_HEADERS] = header + b"".join(
        struct.pack("<IIQQQQQQ", kind, flags, start, start, start, size, size, _PAGE)
        for kind, flags, start, size in segments
    )
    return bytes(image.ljust(got, b"\0") + data)
