"""The pytest plugin. Until a test needs its fixture, it imports and hooks nothing."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from .fixture import Camera, Studio

_STUDIO: pytest.StashKey[Studio] = pytest.StashKey()
_INVOLVED: pytest.StashKey[set[str]] = pytest.StashKey()  # fixtures of tests that use ours


def pytest_addoption(parser: pytest.Parser) -> None:
    add = parser.getgroup("rangeprof").addoption
    add("--rangeprof-update", action="store_true", help="save GPU frames as their new baselines")
    add(
        "--rangeprof-budgets",
        metavar="FILE.toml",
        help="budgets against baselines (default: [tool.rangeprof] in pyproject.toml)",
    )
    add("--rangeprof-device", metavar="DEVICE", help="replay on this GPU (default: a free one)")


def pytest_configure(config: pytest.Config) -> None:
    if config.getoption("rangeprof_update"):
        from .baselines import Updater

        config.pluginmanager.register(Updater(config))


def _studio(config: pytest.Config) -> Studio:
    if _STUDIO not in config.stash:
        from ..session.children import require_platform

        require_platform()  # before what only Linux can import
        from .fixture import Studio

        config.stash[_STUDIO] = Studio(config)
    return config.stash[_STUDIO]


def _fixtures(item: pytest.Item) -> set[str]:
    return {*getattr(item, "fixturenames", ())} - {"request", "tmp_path", "tmp_path_factory"}


def pytest_collection_finish(session: pytest.Session) -> None:
    users = (names for names in map(_fixtures, session.items) if "gpu_frame" in names)
    session.config.stash[_INVOLVED] = set().union(*users)


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item: pytest.Item) -> None:
    """The hook goes in before a fixture can make a context or program that a frame will use."""
    if not _fixtures(item).isdisjoint(item.config.stash.get(_INVOLVED, ())):
        with suppress(Exception):  # `gpu_frame` meets it again, and fails only its own tests
            _studio(item.config)


@pytest.fixture
def gpu_frame(
    request: pytest.FixtureRequest, tmp_path_factory: pytest.TempPathFactory
) -> Iterator[Camera]:
    """`gpu_frame(function, *args)` calls it once, and captures its OpenGL work as a frame.

    The frame has `profile()`, `assert_within(limits)` and `assert_no_regression()`.
    """
    with _studio(request.config).camera(request.node, tmp_path_factory.mktemp("frames")) as camera:
        yield camera
