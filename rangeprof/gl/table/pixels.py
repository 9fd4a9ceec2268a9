"""How many bytes an image takes in client memory (OpenGL 4.6, sections 8.4.4 and 18.2.9)."""

from collections.abc import Sequence
from typing import NamedTuple

from . import enums as GL

HALF_FLOAT_OES = 0x8D61
TYPE_SIZES = {
    **dict.fromkeys([GL.BYTE, GL.UNSIGNED_BYTE], 1),
    **dict.fromkeys([GL.SHORT, GL.UNSIGNED_SHORT, GL.HALF_FLOAT, HALF_FLOAT_OES, GL._2_BYTES], 2),
    GL._3_BYTES: 3,
    **dict.fromkeys([GL.INT, GL.UNSIGNED_INT, GL.FLOAT, GL.FIXED, GL._4_BYTES], 4),
    GL.DOUBLE: 8,
}
PACKED_SIZES = {
    getattr(GL, name): size
    for size, names in {
        1: "UNSIGNED_BYTE_3_3_2 UNSIGNED_BYTE_2_3_3_REV",
        2: "UNSIGNED_SHORT_5_6_5 UNSIGNED_SHORT_5_6_5_REV UNSIGNED_SHORT_4_4_4_4 "
        "UNSIGNED_SHORT_4_4_4_4_REV UNSIGNED_SHORT_5_5_5_1 UNSIGNED_SHORT_1_5_5_5_REV",
        4: "UNSIGNED_INT_8_8_8_8 UNSIGNED_INT_8_8_8_8_REV UNSIGNED_INT_10_10_10_2 "
        "UNSIGNED_INT_2_10_10_10_REV INT_2_10_10_10_REV UNSIGNED_INT_24_8 "
        "UNSIGNED_INT_10F_11F_11F_REV UNSIGNED_INT_5_9_9_9_REV",
        8: "FLOAT_32_UNSIGNED_INT_24_8_REV",
    }.items()
    for name in names.split()
}
_COMPONENTS = {
    getattr(GL, name): count
    for count, names in {
        1: "RED GREEN BLUE ALPHA LUMINANCE DEPTH_COMPONENT STENCIL_INDEX COLOR_INDEX "
        "RED_INTEGER GREEN_INTEGER BLUE_INTEGER ALPHA_INTEGER",
        2: "RG RG_INTEGER LUMINANCE_ALPHA",
        3: "RGB BGR SRGB RGB_INTEGER BGR_INTEGER",
        4: "RGBA BGRA SRGB_ALPHA RGBA_INTEGER BGRA_INTEGER",
    }.items()
    for name in names.split()
}


class Store(NamedTuple):
    """The pixel store modes of one direction, named as after PACK_ or UNPACK_."""

    alignment: int = 1
    row_length: int = 0
    image_height: int = 0
    skip_pixels: int = 0
    skip_rows: int = 0
    skip_images: int = 0


def pixel_bits(layout: int, kind: int) -> int:
    """Raises KeyError for a format or type that the core does not have."""
    if kind == GL.BITMAP:
        return 1
    return 8 * (PACKED_SIZES.get(kind) or _COMPONENTS[layout] * TYPE_SIZES[kind])


def image_size(layout: int, kind: int, extent: Sequence[int], store: Store) -> int:
    """From the pointer to the last byte touched, for an image of one to three dimensions."""
    if min(extent) <= 0:
        return 0
    width, height, depth = [*extent, 1, 1][:3]
    bits = pixel_bits(layout, kind)
    row = -(-(store.row_length or width) * bits // (8 * store.alignment)) * store.alignment
    images = store.skip_images + depth - 1 if len(extent) == 3 else 0
    rows = images * (store.image_height or height) + store.skip_rows + height - 1
    return rows * row + -(-(store.skip_pixels + width) * bits // 8)
