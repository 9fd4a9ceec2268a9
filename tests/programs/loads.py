"""Loads that are known in advance, for live timing on a GPU: `loads.py NAME [ARGS]`."""

import json
import sys
import time
from contextlib import suppress

import kit
import pynvml
from kit import draw, gl
from known import shading

import rangeprof


def frames(frame):
    for _ in range(60):
        with rangeprof.range("all"):
            frame()
        rangeprof.frame()


def queued():
    """The GPU is frames behind."""
    gl.glUniform1i(0, 1000)
    frames(lambda: [draw() for _ in range(4)])


def calls():
    gl.glViewport(0, 0, 2, 2)

    def frame():
        for _ in range(50):
            with rangeprof.range("some"):
                for _ in range(40):
                    draw()

    frames(frame)


def sleeps():
    frames(lambda: [draw(), time.sleep(0.005), draw()])


def duty(percent):
    """Busy for that share of each 20 ms, by the session's own account of the GPU's time."""
    share, idle = int(percent) / 100, []
    gl.glUniform1i(0, 500)
    with rangeprof.Session("gpu_idle") as session:
        for _ in range(100):
            draw()
            rangeprof.frame()
            each = session.wait().gpu_time_ns / 1e9
        start, busy = time.monotonic(), 0
        while (now := time.monotonic() - start) < 1.6:
            while busy < share * (now + 0.02):
                draw()
                busy += each
            rangeprof.frame()
            time.sleep(0.02)
            if now > 0.6:
                idle.append(session.sample()["gpu_idle"])
    print(json.dumps(idle))


def threads():
    counts = []
    with rangeprof.Session("pixel_threads") as session:
        for draws in 1, 2, 3, 0, 4:
            for _ in range(draws):
                draw()
            rangeprof.frame()
            session.wait()
            counts.append(session.sample()["pixel_threads"])
    print(json.dumps(counts))


def refused():
    """Before its second sample, this process shuts NVIDIA's library down."""

    def shut_down():
        with suppress(pynvml.NVMLError):
            while True:  # once for each time that it was started
                pynvml.nvmlShutdown()
                pynvml.nvmlDeviceGetCount()

    values, codes = [], []
    with rangeprof.Session("temperature_c") as session:
        for step in draw, shut_down:
            step()
            rangeprof.frame()
            time.sleep(0.05)
            values.append(session.sample()["temperature_c"])
            codes.append([why.code for why in session.missing.values()])
    profile = session.profile()
    print(json.dumps([values, codes, profile.timeline.tracks[-1].values, profile.notes]))


if __name__ == "__main__":
    kit.Context()
    shading(512)
    globals()[sys.argv[1]](*sys.argv[2:])
