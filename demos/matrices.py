"""4x4 transforms that act on column vectors. Angles are in radians."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

Matrix = NDArray[np.floating[Any]]
Vec3 = tuple[float, float, float]


def to_bytes(matrix: Matrix) -> bytes:
    """Pack a matrix as a GLSL `mat4`."""
    return matrix.astype(np.float32).tobytes(order="F")


def normalize(vector: Vec3) -> Vec3:
    """Scale a vector to unit length."""
    length = math.hypot(*vector)
    return vector[0] / length, vector[1] / length, vector[2] / length


def translate(x: float, y: float, z: float) -> Matrix:
    """Move by (x, y, z)."""
    matrix = np.identity(4)
    matrix[:3, 3] = x, y, z
    return matrix


def scale(x: float, y: float, z: float) -> Matrix:
    """Stretch along each axis."""
    return np.diag([x, y, z, 1.0])


def rotate(axis: str, angle: float) -> Matrix:
    """Turn counter-clockwise about the axis "x", "y" or "z"."""
    i, j = {"x": (1, 2), "y": (2, 0), "z": (0, 1)}[axis]
    matrix = np.identity(4)
    matrix[i, i] = matrix[j, j] = math.cos(angle)
    matrix[j, i] = math.sin(angle)
    matrix[i, j] = -math.sin(angle)
    return matrix


def place(position: Vec3, size: Vec3, yaw: float = 0.0) -> Matrix:
    """Scale to `size`, turn about the vertical, then move to `position`."""
    return translate(*position) @ rotate("y", yaw) @ scale(*size)


def look_at(eye: Vec3, target: Vec3) -> Matrix:
    """Return the view matrix of an upright camera."""
    back = np.subtract(eye, target, dtype=np.float64)
    back /= np.linalg.norm(back)
    right = np.cross((0.0, 1.0, 0.0), back)
    right /= np.linalg.norm(right)
    matrix = np.identity(4)
    matrix[:3, :3] = right, np.cross(back, right), back
    return matrix @ translate(-eye[0], -eye[1], -eye[2])


def perspective(fov_y: float, aspect: float, near: float, far: float) -> Matrix:
    """Return a perspective projection with the vertical field of view `fov_y`."""
    focal = 1.0 / math.tan(fov_y / 2)
    return np.array(
        [
            [focal / aspect, 0, 0, 0],
            [0, focal, 0, 0],
            [0, 0, (far + near) / (near - far), 2 * far * near / (near - far)],
            [0, 0, -1, 0],
        ]
    )


def orthographic(half_width: float, half_height: float, half_depth: float) -> Matrix:
    """Return the parallel projection of a box centred on the camera."""
    return scale(1 / half_width, 1 / half_height, -1 / half_depth)
