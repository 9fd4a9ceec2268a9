"""The display lists of glXUseXFont, which the driver fills out of the hook's sight."""

from ..api import Api
from ..snapshot.transfer import STORE_MODES, pointer
from ..table import enums as GL
from ..table.commands import Call

_SIDE, _ORIGIN = 256, 64
_DIGITS = b"0" + b"1" * 255


def glyphs(gl: Api, lists: range) -> dict[int, list[Call]]:
    """What each list draws, as a glBitmap. `gl` is a context of ours, in its initial state."""
    with gl.temporary("renderbuffer") as image, gl.temporary("framebuffer") as framebuffer:
        gl.glNamedRenderbufferStorage(image, GL.R8, _SIDE, _SIDE)
        gl.glNamedFramebufferRenderbuffer(framebuffer, GL.COLOR_ATTACHMENT0, GL.RENDERBUFFER, image)
        gl.glBindFramebuffer(GL.FRAMEBUFFER, framebuffer)
        gl.glViewport(0, 0, _SIDE, _SIDE)
        return {name: _glyph(gl, name) for name in lists}


def _glyph(gl: Api, name: int) -> list[Call]:
    pixels = bytearray(_SIDE * _SIDE)
    gl.glClear(GL.COLOR_BUFFER_BIT)
    gl.glWindowPos2i(_ORIGIN, _ORIGIN)
    gl.glCallList(name)
    move = [each - _ORIGIN for each in gl.many(2, "glGetFloatv", GL.CURRENT_RASTER_POSITION)]
    gl.glReadPixels(0, 0, _SIDE, _SIDE, GL.RED, GL.UNSIGNED_BYTE, pointer(pixels))
    bits = pixels.translate(_DIGITS)
    rows = {y: row for y in range(_SIDE) if b"1" in (row := bits[y * _SIDE : (y + 1) * _SIDE])}
    if not rows:
        return [("glBitmap", 0, 0, 0.0, 0.0, *move, None)] if any(move) else []
    left, bottom = min(row.index(b"1") for row in rows.values()), min(rows)
    width = max(row.rindex(b"1") for row in rows.values()) + 1 - left
    padded = -(-width // 8) * 8
    data = b"".join(
        int(rows.get(y, b"0")[left : left + width].ljust(padded, b"0"), 2).to_bytes(
            padded // 8, "big"
        )
        for y in range(bottom, max(rows) + 1)
    )
    place = float(_ORIGIN - left), float(_ORIGIN - bottom)
    modes = [(getattr(GL, f"UNPACK_{mode}"), int(mode == "ALIGNMENT")) for mode in STORE_MODES[:8]]
    return [
        ("glPushClientAttrib", GL.CLIENT_PIXEL_STORE_BIT),
        *(("glPixelStorei", *mode) for mode in modes),
        ("glBitmap", width, max(rows) + 1 - bottom, *place, *move, data),
        ("glPopClientAttrib",),
    ]
