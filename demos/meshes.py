"""Procedural triangle meshes with counter-clockwise front faces."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import moderngl
import numpy as np
from numpy.typing import NDArray

Points = NDArray[np.float64]
Profile = Sequence[tuple[float, float]]


@dataclass(frozen=True)
class Mesh:
    """Rows of position and normal, and three indices for each triangle."""

    vertices: Points
    triangles: NDArray[np.int64]

    def upload(self, ctx: moderngl.Context) -> tuple[moderngl.Buffer, moderngl.Buffer]:
        """Return the vertex buffer, laid out as `3f 3f`, and the 32-bit index buffer."""
        return (
            ctx.buffer(self.vertices.astype(np.float32).tobytes()),
            ctx.buffer(self.triangles.astype(np.uint32).tobytes()),
        )


def _unit(vectors: Points) -> Points:
    lengths: Points = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return vectors / np.maximum(lengths, 1e-12)


def surface(grid: Points, *, smooth: bool) -> Mesh:
    """Triangulate a (rows, columns, 3) grid of points, with shared or per-face normals."""
    rows, columns, _ = grid.shape
    index = np.arange(rows * columns).reshape(rows, columns)
    a, b, c, d = index[:-1, :-1], index[:-1, 1:], index[1:, 1:], index[1:, :-1]
    triangles = np.stack([a, b, c, a, c, d], axis=-1).reshape(-1, 3)
    points = grid.reshape(-1, 3)

    corners = points[triangles]
    faces = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    has_area = np.linalg.norm(faces, axis=1) > 1e-9
    triangles, faces = triangles[has_area], faces[has_area]

    positions = points[triangles.ravel()]
    normals = np.repeat(faces, 3, axis=0)
    if smooth:
        # Welding by position closes the seams and the poles.
        positions, welded = np.unique(positions.round(6), axis=0, return_inverse=True)
        summed = np.zeros_like(positions)
        np.add.at(summed, welded.ravel(), normals)
        return Mesh(np.hstack([positions, _unit(summed)]), welded.reshape(-1, 3))
    rounded = np.hstack([positions, _unit(normals)]).round(6)
    vertices, shared = np.unique(rounded, axis=0, return_inverse=True)
    return Mesh(vertices, shared.reshape(-1, 3))


def lathe(
    profile: Profile, sides: int, *, smooth: bool = False, start: float = 0, sweep: float = math.tau
) -> Mesh:
    """Turn (radius, height) points, listed from the bottom up, about the y axis."""
    radius, height = np.array(profile, dtype=np.float64).T[:, :, None]
    angle = start + np.linspace(0, sweep, sides + 1)
    x, y, z = np.broadcast_arrays(radius * np.sin(angle), height, radius * np.cos(angle))
    grid = np.stack([x, y, z], axis=-1)
    if sweep < math.tau:
        # Collapsing the profile to its centre at both ends closes a partial turn.
        centers = np.broadcast_to(grid.mean(axis=0), grid.shape)
        grid = np.hstack([centers[:, :1], grid, centers[:, -1:]])
    return surface(grid, smooth=smooth)


def square_lathe(profile: Profile) -> Mesh:
    """Build a solid with a square plan from (width, height) points."""
    return lathe([(width / math.sqrt(2), y) for width, y in profile], 4, start=math.pi / 4)


def box() -> Mesh:
    """Return a unit cube that stands on the origin."""
    return square_lathe([(0, 0), (1, 0), (1, 1), (0, 1)])


def pyramid() -> Mesh:
    """Return a pyramid of unit width and height that stands on the origin."""
    return square_lathe([(1, 0), (0, 1)])


def _sphere_grid(sides: int) -> Points:
    down = np.linspace(math.pi, 0, sides // 2 + 1)[:, None]
    around = np.linspace(0, math.tau, sides + 1)
    x, z = np.sin(down) * np.sin(around), np.sin(down) * np.cos(around)
    return np.stack(np.broadcast_arrays(x, np.cos(down), z), axis=-1)


def sphere(sides: int = 20) -> Mesh:
    """Return a sphere of unit radius."""
    return surface(_sphere_grid(sides), smooth=True)


def rock() -> Mesh:
    """Return a faceted lump of about unit radius."""
    grid = _sphere_grid(10)
    return surface(grid + 0.13 * np.sin(7 * np.roll(grid, 1, axis=-1) + 3 * grid + 1), smooth=False)


def torus(thickness: float) -> Mesh:
    """Return a ring of unit radius about the y axis."""
    angles = np.linspace(0, math.tau, 9)
    tube = [(1 + thickness * math.cos(a), thickness * math.sin(a)) for a in angles]
    return lathe(tube, 48, smooth=True)
