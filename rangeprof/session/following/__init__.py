"""Figures while a program runs: `live`, `monitor`, sessions and samplers."""
