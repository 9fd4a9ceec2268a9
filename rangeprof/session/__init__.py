"""Runs the program and the replay, each in a process of its own, and gathers the result."""
