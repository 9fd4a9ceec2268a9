"""Live profiling and monitoring."""

REASONS: dict[str, tuple[str, str]] = {}
