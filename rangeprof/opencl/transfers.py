"""pyopencl's functions that move data: a row's name for each, and the bytes that a call moves."""

from collections.abc import Callable
from math import prod
from typing import Any, NamedTuple


class Transfer(NamedTuple):
    name: str
    parameters: str  # those after the queue, as far as `size` needs them
    size: Callable[..., int] | None  # None where the driver decides whether anything moves


def _host(hostbuf: Any, **_: Any) -> int:
    return memoryview(hostbuf).nbytes


def _box(region: Any, **_: Any) -> int:
    return int(prod(region))


def _texels(image: str) -> Callable[..., int]:
    return lambda **named: _box(**named) * int(named[image].element_size)


def _copied(src: Any, dst: Any, byte_count: int | None = None, **_: Any) -> int:
    return int(min(src.size, dst.size) if byte_count in (None, -1) else byte_count)


def _filled(dst: Any, byte_count: int | None = None, **_: Any) -> int:
    return _copied(dst, dst, byte_count)


_RECTANGLE = "mem hostbuf buffer_origin host_origin region"
TRANSFERS = {
    "_enqueue_write_buffer": Transfer("write buffer", "mem hostbuf", _host),
    "_enqueue_read_buffer": Transfer("read buffer", "mem hostbuf", _host),
    "_enqueue_copy_buffer": Transfer("copy buffer", "src dst byte_count", _copied),
    "_enqueue_fill_buffer": Transfer(
        "fill buffer", "mem pattern offset size", lambda size, **_: int(size)
    ),
    "_enqueue_write_buffer_rect": Transfer("write buffer", _RECTANGLE, _box),
    "_enqueue_read_buffer_rect": Transfer("read buffer", _RECTANGLE, _box),
    "_enqueue_copy_buffer_rect": Transfer(
        "copy buffer", "src dst src_origin dst_origin region", _box
    ),
    "_enqueue_write_image": Transfer("write image", "mem origin region", _texels("mem")),
    "_enqueue_read_image": Transfer("read image", "mem origin region", _texels("mem")),
    "_enqueue_copy_image": Transfer(
        "copy image", "src dest src_origin dest_origin region", _texels("src")
    ),
    "_enqueue_copy_image_to_buffer": Transfer(
        "copy image to buffer", "src dest origin region", _texels("src")
    ),
    "_enqueue_copy_buffer_to_image": Transfer(
        "copy buffer to image", "src dest offset origin region", _texels("dest")
    ),
    "enqueue_fill_image": Transfer("fill image", "mem color origin region", _texels("mem")),
    "_enqueue_svm_memcpy": Transfer("copy SVM", "is_blocking dst src wait_for byte_count", _copied),
    "_enqueue_svm_memfill": Transfer("fill SVM", "dst pattern byte_count", _filled),
    "enqueue_map_buffer": Transfer("map buffer", "", None),
    "enqueue_map_image": Transfer("map image", "", None),
    "_enqueue_svm_map": Transfer("map SVM", "", None),
    "_enqueue_svm_unmap": Transfer("unmap SVM", "", None),
    "_enqueue_svm_migrate_mem": Transfer("migrate SVM", "", None),
    "enqueue_migrate_mem_objects": Transfer("migrate", "", None),
}
