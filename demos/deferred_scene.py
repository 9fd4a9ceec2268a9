"""The scene of the deferred demo: an orrery in a ruined temple among dunes."""

import colorsys
import math
import random
from collections.abc import Iterator
from dataclasses import dataclass

import meshes
import numpy as np
from matrices import Matrix, Vec3, normalize, place, rotate, scale, translate

SUN_DIRECTION = normalize((-0.86, 0.235, -0.42))
FLOOR = 1.2
CORE: Vec3 = (0.0, 4.7, 0.0)
COLUMNS = 12
COLONNADE_RADIUS = 6.2
COLUMN_HEIGHT = 6.0


@dataclass(frozen=True)
class Material:
    """How a surface looks. `ripples` and `strata` weigh two procedural patterns."""

    color: Vec3
    roughness: float = 0.8
    emission: float = 0.0
    ripples: float = 0.0
    strata: float = 0.0


@dataclass(frozen=True)
class Prop:
    """One draw: a mesh by name, where it stands and how it looks."""

    mesh: str
    model: Matrix
    material: Material


@dataclass(frozen=True)
class Lamp:
    """A glowing ball that is also a point light."""

    position: Vec3
    radius: float
    color: Vec3
    power: float

    def prop(self) -> Prop:
        """Return the visible ball."""
        model = place(self.position, (self.radius,) * 3)
        return Prop("sphere", model, Material(self.color, emission=14.0))


SAND = Material((0.62, 0.33, 0.17), ripples=1.0)
STONE = Material((0.70, 0.58, 0.47), roughness=0.6, strata=1.0)
RED_STONE = Material((0.52, 0.28, 0.20), strata=1.0)
BRASS = Material((0.75, 0.42, 0.10), roughness=0.25)


def _dunes() -> meshes.Mesh:
    """Build sand that is level around the temple and has coarser cells far from it."""
    radius = 0.01 + 9 * np.expm1(np.linspace(3.6, 0, 64))[:, None]
    angle = np.linspace(0, math.tau, 161)
    x, z = radius * np.sin(angle), radius * np.cos(angle)
    phase = 0.10 * x + 0.12 * z + 1.3 * np.sin(0.07 * x - 0.05 * z + 1.0)
    ridges = 1 - np.sqrt(np.sin(0.7 * phase) ** 2 + 0.02)
    swell = 0.22 * np.sin(0.45 * x + 1.5 * np.sin(0.23 * z))
    y = ridges * np.clip((radius - 17) * 0.11, 0, 5) + swell * np.clip(radius / 6 - 1, 0, 1)
    return meshes.surface(np.stack([x, y, z], axis=-1), smooth=True)


def build_meshes() -> dict[str, meshes.Mesh]:
    """Return every mesh that a `Prop` can name."""
    foot = [(0.68, 0.0), (0.68, 0.22), (0.56, 0.26), (0.58, 0.42), (0.45, 0.52)]
    capital = [(0.37, 5.35), (0.46, 5.42), (0.42, 5.55), (0.66, 5.8), (0.66, COLUMN_HEIGHT)]
    beam = [(-0.5, 0), (0.5, 0), (0.5, 0.55), (0.72, 0.68), (0.72, 0.88), (-0.6, 0.88), (-0.5, 0)]
    return {
        "dunes": _dunes(),
        "box": meshes.box(),
        "pyramid": meshes.pyramid(),
        "sphere": meshes.sphere(),
        "rock": meshes.rock(),
        "ring": meshes.torus(0.035),
        "disc": meshes.lathe([(0, 0), (1, 0), (1, 1), (0, 1)], 96),
        "column": meshes.lathe([*foot, *capital, (0, COLUMN_HEIGHT)], 14),
        "stump": meshes.lathe([*foot, (0.43, 2.0), (0, 2.1)], 14),
        "plinth": meshes.lathe(
            [(1.5, 0), (1.4, 0.3), (0.7, 0.5), (0.5, 0.9), (0.9, 1.1), (0, 1.1)], 24
        ),
        "obelisk": meshes.square_lathe([(1.5, 0), (1.5, 0.1), (1, 0.1), (0.65, 0.9), (0, 1)]),
        "beam": meshes.lathe(
            [(COLONNADE_RADIUS + r, y) for r, y in beam], 4, sweep=math.tau / COLUMNS - 0.008
        ),
    }


def _around(radius: float, angle: float, height: float) -> Vec3:
    return radius * math.sin(angle), height, radius * math.cos(angle)


def _temple() -> Iterator[Prop]:
    for step in range(4):
        radius = 7.4 + 0.65 * step
        yield Prop("disc", place((0, FLOOR - 0.3 * step - 0.6, 0), (radius, 0.6, radius)), STONE)
    yield Prop("disc", place((0, FLOOR, 0), (4.2, 0.04, 4.2)), Material((0.05, 0.13, 0.16), 0.3))
    yield Prop("ring", place((0, FLOOR, 0), (4.3, 2.0, 4.3)), BRASS)
    yield Prop("plinth", translate(0, FLOOR, 0), STONE)

    broken = {0: 0.55, 1: 1.3, 11: 0.9}
    for index in range(COLUMNS):
        angle = (index + 0.5) * math.tau / COLUMNS
        foot = _around(COLONNADE_RADIUS, angle, FLOOR)
        if index in broken:
            yield Prop("stump", place(foot, (1, broken[index], 1), angle), STONE)
            continue
        yield Prop("column", place(foot, (1, 1, 1), angle), STONE)
        if (index + 1) % COLUMNS not in broken:
            yield Prop("beam", place((0, FLOOR + COLUMN_HEIGHT, 0), (1, 1, 1), angle), STONE)


def _desert() -> Iterator[Prop]:
    fallen = translate(-10.2, 0.35, 6.0) @ rotate("y", -0.85) @ rotate("z", -1.55)
    yield Prop("column", fallen, STONE)
    for x, z, height in (-14, -3, 9.0), (-21, -22, 10.0), (15, -12, 9.0):
        yield Prop("obelisk", place((x, -0.3, z), (1.3, height, 1.3), 0.5), RED_STONE)
    for x, z, width in (-105, -170, 75), (-58, -215, 48), (95, -190, 60):
        yield Prop("pyramid", place((x, 0, z), (width, 0.58 * width, width), 1.1), RED_STONE)
    rng = random.Random(5)
    for index in range(18):
        size = rng.uniform(0.2, 0.6)
        position = _around(rng.uniform(10.5, 16), rng.uniform(-0.25, 2.0), 0.0)
        tumble = rotate("y", rng.uniform(0, 6)) @ rotate("x", rng.uniform(-0.4, 0.4))
        model = translate(*position) @ tumble @ scale(1.3 * size, 0.8 * size, size)
        yield Prop("rock", model, RED_STONE) if index % 3 else Prop("box", model, STONE)
    yield Prop("dunes", np.identity(4), SAND)


def still_props() -> list[Prop]:
    """Return everything that never moves."""
    return [*_temple(), *_desert()]


def orrery(time: float) -> list[Prop]:
    """Return the nested rings and their planets at `time` seconds."""
    props = []
    pivot = translate(*CORE)
    for index, radius in enumerate((2.35, 1.95, 1.55)):
        pivot = pivot @ rotate("xzx"[index], 0.8 + 0.15 * (index + 1) * time)
        props.append(Prop("ring", pivot @ scale(radius, 2 * radius, radius), BRASS))
        planet = place(_around(radius, 0.6 * time + 2.1 * index, 0), (0.24,) * 3)
        props.append(Prop("sphere", pivot @ planet, BRASS))
    return props


def lamps(time: float) -> list[Lamp]:
    """Return the core of the orrery and the wisps that circle the temple at `time` seconds."""
    result = [Lamp(CORE, 0.72, (0.08, 0.75, 1.0), 34.0)]
    for index, hue in enumerate((0.92, 0.06, 0.47, 0.76, 0.06, 0.55, 0.97)):
        angle = index * math.tau / 7 + 0.12 * time + 0.25
        height = 1.6 + 0.3 * math.sin(1.1 * time + 2 * index)
        color = colorsys.hsv_to_rgb(hue, 0.92, 1.0)
        result.append(Lamp(_around(10.2, angle, height), 0.14, color, 4.5))
    return result


def camera(time: float) -> tuple[Vec3, Vec3]:
    """Return the eye and the point it looks at."""
    return _around(25.0, 0.3 * math.sin(0.15 * time), 4.2), (-1.2, 4.0, 0.0)
