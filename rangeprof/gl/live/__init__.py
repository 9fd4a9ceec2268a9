"""Timing ranges while the program runs: marks and stamps inside it, and frames made of them."""
