"""The picture that a frame ends with."""

import numpy as np
from numpy.typing import NDArray

from ...model.errors import cannot
from ..snapshot.framebuffers import attachments
from ..snapshot.surfaces import BLIT_STATE, window_buffer
from ..snapshot.transfer import plain
from ..table import enums as GL
from .binder import execute
from .player import Player
from .targets import drawn_framebuffer, image_of


def last_picture(player: Player) -> NDArray[np.uint8]:
    """RGB rows from the top down, of the colour target that the frame drew to last."""
    gl = player.gl
    for work in reversed(player.outline.work):
        identity = work.target[0]
        if isinstance(identity, tuple):
            if identity and identity[0].point < GL.DEPTH_ATTACHMENT:
                break
        elif isinstance(identity, int) and player.capture.window:
            break
    else:
        raise cannot("no-work", "the frame draws to no colour target")
    player.reset()
    execute(player.ops[: work.end])
    gl.glEndTransformFeedback()
    gl.glEndConditionalRender()
    source = drawn_framebuffer(gl, work, player.ops[work.start][1])
    buffer = next(attachments(gl, source)).point if source else window_buffer(gl)
    window = player.binder.windows.shape or {}
    size = (
        image_of(gl, next(attachments(gl, source)))[:2]
        if source
        else (window["width"], window["height"])
    )
    pixels = np.empty((size[1], size[0], 3), np.uint8)
    with gl.temporary("renderbuffer") as image, gl.temporary("framebuffer") as resolved:
        gl.glNamedRenderbufferStorage(image, GL.RGBA8, *size)
        gl.glNamedFramebufferRenderbuffer(resolved, GL.COLOR_ATTACHMENT0, GL.RENDERBUFFER, image)
        gl.glNamedFramebufferReadBuffer(source, buffer)
        gl.errors()
        with gl.disabled(*BLIT_STATE), plain(gl, "PACK"):
            area = 0, 0, *size
            gl.glBlitNamedFramebuffer(
                source, resolved, *area, *area, GL.COLOR_BUFFER_BIT, GL.NEAREST
            )
            gl.glBindFramebuffer(GL.READ_FRAMEBUFFER, resolved)
            gl.glReadPixels(*area, GL.RGB, GL.UNSIGNED_BYTE, pixels.ctypes.data)
            if gl.errors():
                raise cannot("no-work", f"the frame's last target, {work.target[1]}, is no picture")
    return pixels[::-1]
