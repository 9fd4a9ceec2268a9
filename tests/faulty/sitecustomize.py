"""Puts the stand-ins that a test has chosen into every process that it starts."""

import os

import fakes

exec(os.environ["FAULTS"], vars(fakes))
