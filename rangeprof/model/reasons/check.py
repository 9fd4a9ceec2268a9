"""Regression checks."""

REASONS: dict[str, tuple[str, str]] = {}
