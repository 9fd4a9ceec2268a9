"""Remedies that several reasons share."""

REPORT = "Please report this, with the capture if you can share it."
STILL = "Times and pipeline statistics do not depend on it."
