"""Experiments."""

REASONS: dict[str, tuple[str, str]] = {}
