"""Regression checks: two sides, measured in turns."""
