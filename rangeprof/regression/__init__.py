"""Comparing two versions of a frame. These are pure functions, and need no GPU."""
