"""NVIDIA hardware counters, read through the driver's device-wide sampler."""
