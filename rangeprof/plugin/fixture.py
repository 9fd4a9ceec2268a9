"""What the `gpu_frame` fixture gives a test."""

import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import pytest

from ..gl import rpcap
from ..gl.capture.embedded import Embedded
from ..model.choices import TIMEOUT_S
from ..model.errors import InputError
from ..model.profile import Profile
from ..regression import budgets as budgeting
from ..regression.budgets import Budgets
from ..regression.verdicts import Comparison
from ..report.check import table
from ..session import api
from ..session.checking import check, leases
from ..session.checking.leases import Device
from ..session.checking.terms import Terms
from ..session.launching.options import Options
from . import baselines


class Studio:
    """What the tests of one process share."""

    def __init__(self, config: pytest.Config) -> None:
        self.config = config
        self.recorder = Embedded()
        config.add_cleanup(self.recorder.remove)

    @cached_property
    def devices(self) -> list[Device]:
        return leases.devices(self.config.getoption("rangeprof_device"), TIMEOUT_S)

    def like(self, renderer: str) -> list[Device]:
        return [each for each in self.devices if each.renderer == renderer]

    @cached_property
    def budgets(self) -> Budgets:
        """They serve every test's frame, so a pattern need not match in each."""
        config, given = self.config, self.config.getoption("rangeprof_budgets")
        found = budgeting.load(given and config.invocation_params.dir / given, config.rootpath)
        found.strict = False
        return found

    @contextmanager
    def camera(self, item: pytest.Item, folder: Path) -> Iterator["Camera"]:
        """A GPU is held for the whole test, whose own drawing would disturb another's timing."""
        with ExitStack() as held:
            yield Camera(self, item, folder, held)


class Camera:
    def __init__(self, studio: Studio, item: pytest.Item, folder: Path, held: ExitStack) -> None:
        self.studio, self.item, self._folder, self._held = studio, item, folder, held
        self._leased: dict[str, Device] = {}
        self._frames = 0
        self.device = self._lease(studio.devices[0].renderer).number

    def _lease(self, renderer: str) -> Device:
        if renderer not in self._leased:
            lease = leases.lease(self.studio.like(renderer))
            self._leased[renderer] = self._held.enter_context(lease)
        return self._leased[renderer]

    def __call__(self, function: Callable[..., object], /, *args: Any, **kwargs: Any) -> "GpuFrame":
        __tracebackhide__ = True
        capture = self.studio.recorder.record(partial(function, *args, **kwargs), self.item.name)
        self._frames += 1
        rpcap.write(capture, path := self._folder / f"{self._frames}.rpcap")
        renderer = capture.device["renderer"]
        device = self._lease(renderer).number if self.studio.like(renderer) else self.device
        return GpuFrame(self, path, str(device), str(self._frames) * (self._frames > 1))


class GpuFrame:
    def __init__(self, camera: Camera, path: Path, device: str, label: str) -> None:
        self.path = path  # of the capture
        self._studio, self._item, self._device, self._label = (
            camera.studio,
            camera.item,
            device,
            label,
        )

    def profile(
        self,
        counters: str | Sequence[str] | None = None,
        by: str = "range",
        repeat: int | None = None,
    ) -> Profile:
        """As `rangeprof.profile`."""
        return api.profile(self.path, counters=counters, by=by, repeat=repeat, device=self._device)

    def assert_within(self, limits: Mapping[str, Any]) -> Comparison:
        """Fail unless the frame keeps to limits such as `{"shadow": {"time": "1.5 ms"}}`."""
        __tracebackhide__ = True
        held = Budgets(budgeting.rules(limits), defaults={})
        for rule in held.written:
            if rule.budget and rule.budget.allowance(0) is not None:
                raise InputError(f"{rule.budget.text} needs a baseline: use assert_no_regression")
        result = self._check(self.path, held)
        result.has_baseline, result.pictures = False, []
        return _passed(result)

    def assert_no_regression(
        self, budgets: budgeting.Given = None, *, name: str | None = None
    ) -> Comparison | None:
        """Fail unless the frame is within budget of its baseline. It gives None when updating."""
        __tracebackhide__ = True
        config, label = self._item.config, name or self._label
        held = self._studio.budgets if budgets is None else budgeting.load(budgets)
        if config.getoption("rangeprof_update"):
            self._item.stash.setdefault(baselines.UPDATES, {})[label] = self.path.read_bytes()
            return None
        baseline = baselines.path_of(config.rootpath, baselines.identity(self._item), label)
        if not baseline.exists():
            pytest.fail(f"There is no baseline {baseline}; --rangeprof-update saves it.", False)
        result = self._check(baseline, held)
        for pattern in held.unmatched([outcome.path for outcome in result.ranges]):
            message = f"the budgets for {pattern!r} match no range of this test's frame"
            warnings.warn(pytest.PytestWarning(message), stacklevel=2)
        return _passed(result)

    def _check(self, baseline: Path, held: Budgets) -> Comparison:
        terms = Terms(held, Options(), self._device)
        result = check.compare(baseline, self.path, terms, api.Quiet())
        result.sides[1]["name"] = self._item.name
        return result


def _passed(result: Comparison) -> Comparison:
    __tracebackhide__ = True
    if result.exit_code:
        pytest.fail(table.render(result), pytrace=False)
    return result
