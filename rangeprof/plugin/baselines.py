"""Where baselines are kept, and updating them."""

import os
import re
from collections.abc import Generator
from hashlib import sha256
from pathlib import Path

import pytest

from ..model.files import replacing

UPDATES: pytest.StashKey[dict[str, bytes]] = pytest.StashKey()  # of a test, by label
_LONGEST = 100


def identity(item: pytest.Item) -> str:
    """As its node id, which xdist's groups and a file outside the root would alter."""
    names = [node.name for node in item.listchain() if isinstance(node, pytest.Class)]
    return "::".join([os.path.relpath(item.path, item.config.rootpath), *names, item.name])


def path_of(root: Path, test: str, label: str) -> Path:
    """Beside the test's file. A name that had to be altered gets a digest, to stay its own."""
    file, _, name = test.partition("::")
    name = name.replace("::", ".") + f".{label}" * bool(label)
    plain = re.sub(r"[^\w.\[\]-]", "_", name, flags=re.ASCII)[:_LONGEST]
    if plain != name:
        plain += "-" + sha256(name.encode(errors="replace")).hexdigest()[:8]
    return (root / file).parent / "rangeprof-baselines" / Path(file).stem / f"{plain}.rpcap"


class Updater:
    """New baselines travel with a test's report, so those from other hosts arrive here."""

    def __init__(self, config: pytest.Config) -> None:
        self._config, self._saved = config, 0

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if UPDATES in item.stash and report.when == "call":
            if report.passed:
                vars(report)["rangeprof_baselines"] = identity(item), item.stash[UPDATES]
            del item.stash[UPDATES]
        return report

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if hasattr(self._config, "workerinput"):
            return
        test, captures = vars(report).pop("rangeprof_baselines", ("", {}))
        for label, capture in captures.items():
            path = path_of(self._config.rootpath, test, label)
            path.parent.mkdir(parents=True, exist_ok=True)
            with replacing(path) as file:
                file.write(capture)
            self._saved += 1

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        terminalreporter.line(f"rangeprof: baselines saved: {self._saved}")
