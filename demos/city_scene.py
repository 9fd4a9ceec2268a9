"""The scene of the city demo: a skyline behind a bay. The shore runs along z = 0."""

import itertools
import math
import random
from collections.abc import Iterator
from dataclasses import dataclass

import meshes
from matrices import Matrix, Vec3, place, rotate, scale, translate

Vec4 = tuple[float, float, float, float]

LOT = 11.0
WALLS = (0.20, 0.22, 0.28), (0.10, 0.17, 0.26), (0.30, 0.24, 0.24), (0.13, 0.14, 0.19)
WINDOWS = (2.2, 1.05, 0.30), (2.2, 1.05, 0.30), (2.0, 1.35, 0.65), (0.55, 1.25, 1.9)
NEON = (1.0, 0.08, 0.35, 4.0), (0.05, 0.65, 1.0, 3.5), (1.0, 0.50, 0.12, 3.5)
LAMP = 1.0, 0.48, 0.14, 12.0
BEACON = 1.0, 0.04, 0.03, 9.0
STEEL = 0.16, 0.16, 0.20, 0.0


@dataclass(frozen=True)
class Part:
    """One draw. `color` and `windows` are the uniforms of the same names in object.frag."""

    mesh: str
    model: Matrix
    color: Vec4
    windows: Vec4 = (0.0, 0.0, 0.0, 0.0)
    seed: float = 0.0


def build_meshes() -> dict[str, meshes.Mesh]:
    """Return every mesh that a `Part` can name."""
    return {
        "box": meshes.box(),
        "pyramid": meshes.pyramid(),
        "taper": meshes.square_lathe([(1, 0), (0.6, 1), (0, 1)]),
        "drum": meshes.lathe([(0.55, 0), (0.55, 1), (0, 1)], 10),
        "hill": meshes.lathe([(1, 0), (0.45, 0.55), (0.2, 0.8), (0, 1)], 7),
        "ring": meshes.torus(0.014),
    }


def _building(rng: random.Random, x: float, z: float, height: float) -> Iterator[Part]:
    """Yield a block or, if it is tall, a tower with setbacks and a crown."""
    wall = (*rng.choice(WALLS), 0.0)
    windows = (*rng.choice(WINDOWS), rng.uniform(0.2, 0.55))
    seed = float(rng.randrange(4096))
    width = rng.uniform(6.0, 8.5) + 0.04 * height
    yaw = 0.7
    shape = rng.choice(("box", "box", "box", "drum")) if height > 30 else "box"
    y = 0.0
    for share in (0.66, 0.22, 0.12) if height > 36 else (1.0,):
        size = width, share * height, width
        yield Part(shape, place((x, y, z), size, yaw), wall, windows, seed)
        y += share * height
        top, width = width, width * rng.uniform(0.68, 0.9)
    if height > 36:
        neon = rng.choice(NEON)
        yield Part(shape, place((x, y - 0.8, z), (top + 0.2, 0.55, top + 0.2), yaw), neon)
        if rng.random() < 0.4 and shape == "box" and height > 44:
            roof = (*neon[:3], 0.45)
            yield Part("pyramid", place((x, y, z), (0.7 * top, top, 0.7 * top), yaw), roof)
        yield Part("taper", place((x, y, z), (0.6, 0.2 * height, 0.6)), STEEL)
        yield Part("box", place((x, y + 0.2 * height, z), (0.6, 0.6, 0.6)), BEACON)


def _ferris_wheel(x: float, z: float, radius: float) -> Iterator[Part]:
    hub = translate(x, radius + 3, z)
    for share, neon in (1.0, NEON[0]), (0.8, NEON[1]):
        yield Part("ring", hub @ rotate("x", math.pi / 2) @ scale(*(share * radius,) * 3), neon)
    for index in range(16):
        spoke = hub @ rotate("z", index * math.tau / 16)
        yield Part("box", spoke @ scale(0.22, radius, 0.22), (0.8, 0.5, 1.0, 0.9))
        yield Part("box", spoke @ place((0, radius + 0.4, 0), (0.8, 0.8, 0.8)), NEON[2])
    for lean in -0.3, 0.3:
        leg = hub @ rotate("z", math.pi + lean) @ place((0, 0, 1), (0.8, radius + 3.5, 0.8))
        yield Part("box", leg, STEEL)


def _sailboat(x: float, z: float) -> Iterator[Part]:
    yield Part("taper", translate(x, 0.7, z) @ rotate("z", math.pi) @ scale(6, 0.7, 1.6), STEEL)
    for width, height in (-2.8, 6.5), (2.2, 5.4):
        # A shear stands the pyramid's tip over one corner, against the mast.
        sail = place((x + 0.54 * width, 1.1, z), (abs(width), height, 0.2))
        sail[0, 1] = -0.5 * width
        yield Part("pyramid", sail, (0.9, 0.6, 0.5, 0.35))
    yield Part("box", place((x + 2.4, 0.7, z), (0.3, 0.3, 0.3)), LAMP)


def _landmarks(rng: random.Random) -> Iterator[Part]:
    yield Part("box", place((0, 0, -1), (520, 0.9, 6)), STEEL)
    yield from _building(rng, 22, -45, 76)
    yield from _ferris_wheel(-72, 3, 14)
    for x, z in (-17, 98), (56, 78), (-2, 48):
        yield from _sailboat(x, z)
    for x in range(-150, 151, 6):
        yield Part("box", place((x, 2.2, 2), (0.5, 0.5, 0.5)), LAMP)
    for x in range(-700, 701, 100):
        size = rng.uniform(150, 230), rng.uniform(40, 85), 90
        position = x, 0, rng.uniform(-900, -700)
        yield Part("hill", place(position, size), (0.05, 0.05, 0.1, 0.0))


def _blocks(rng: random.Random) -> Iterator[Part]:
    """Yield buildings without end, row by row away from the shore."""
    for row in itertools.count():
        # Rows start again between the old ones, so that any number of them stays in view.
        z = -10 - (row * 1.2 * LOT) % 590
        half_row = int((165 - 0.6 * z) / LOT)
        for column in range(-half_row, half_row + 1):
            x = column * LOT + rng.uniform(-2, 2)
            downtown = math.exp(-(((x - 28) / 72) ** 2) - ((z + 85) / 70) ** 2)
            height = rng.uniform(4, 12) + 11 * rng.random() ** 6
            height += 74 * downtown * rng.random() ** 2.2 * min(row / 3, 1)
            yield from _building(rng, x, z, height)


def build_city(count: int) -> list[Part]:
    """Return exactly `count` parts: the landmarks, then buildings from the shore inland."""
    rng = random.Random(11)
    return list(itertools.islice(itertools.chain(_landmarks(rng), _blocks(rng)), count))


def camera(time: float) -> tuple[Vec3, Vec3]:
    """Return the eye and the point it looks at, `time` seconds in."""
    return (28 * math.sin(0.1 * time), 24.0, 205.0), (0.0, 23.0, -40.0)
