"""Experiments."""

REASONS = {
    "cannot-explain": (
        "no experiments can be made on {}",
        "They need an OpenGL frame that can be timed. Leave out --explain.",
    ),
}
