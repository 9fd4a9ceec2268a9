"""From texels of any kind to small pictures that a page can show."""

import io
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from ..rpcap import digest

Pixels = NDArray[np.uint8]
# For 0 fragments, 1, 2 and so on. The page's legend has the same colours.
_HEAT = np.frombuffer(
    bytes.fromhex("10131a 27408b 1f9e89 8fd744 fde725 fca50a f0582b d01c4b ffffff"), np.uint8
).reshape(-1, 3)
_HEAT_STEPS = 1, 2, 3, 4, 5, 6, 8, 16


def _stretched(values: NDArray[Any], among: NDArray[Any]) -> tuple[NDArray[Any], str]:
    low, high = (float(among.min()), float(among.max())) if among.size else (0.0, 1.0)
    return (values - low) / (high - low or 1), f"{low:.4g} to {high:.4g} as black to white"


def visible(texels: NDArray[Any]) -> tuple[Pixels, str]:
    """RGB from rows of depths or of colours, and how values were brought into range."""
    if texels.dtype == np.uint8:
        return np.broadcast_to(texels, (*texels.shape[:2], 3)), ""
    values, how = np.nan_to_num(texels.astype(np.float32), posinf=0, neginf=0), ""
    if values.ndim == 2:  # whose far plane would leave no contrast for the rest
        values, how = _stretched(values[..., None], values[values < 1])
    elif texels.dtype.kind != "f":
        values, how = _stretched(values, values)
    elif values.min() < -0.05:
        values, how = _stretched(values, np.percentile(values, [0.5, 99.5]))
    elif (most := float(values.max())) > 1.001:
        values = np.maximum(values, 0)
        values, how = (1 - np.exp(-values)) ** (1 / 1.8), f"tone-mapped from 0 to {most:.3g}"
    return visible((np.clip(values, 0, 1) * 255).round().astype(np.uint8))[0], how


def heat(counts: NDArray[Any]) -> Pixels:
    return np.asarray(_HEAT[np.digitize(counts, _HEAT_STEPS)])


class Album:
    """Keeps equal pictures once."""

    def __init__(self) -> None:
        self.pictures: list[bytes] = []
        self._places: dict[object, int] = {}

    def add(self, pixels: Pixels, side: int, *, exact: bool = False) -> int:
        """From rows that start at the bottom, as OpenGL's do. `exact` mixes no colours."""
        picture = Image.fromarray(np.ascontiguousarray(pixels[::-1]))
        picture.thumbnail((side, side), Image.Resampling.NEAREST if exact else Image.Resampling.BOX)
        key = picture.size, digest(picture.tobytes())
        if key not in self._places:
            file, small = io.BytesIO(), picture.width * picture.height <= 128**2
            picture.save(file, "WEBP", lossless=exact or small, quality=82, method=1)
            self._places[key] = len(self.pictures)
            self.pictures.append(file.getvalue())
        return self._places[key]
