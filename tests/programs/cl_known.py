"""OpenCL scenes whose answers are known: `cl_known.py SCENE [NUMBER]`."""

import os
import sys
import time

import numpy as np
import pyopencl as cl

import rangeprof

SOURCE = """
kernel void spin(global float *x, int rounds) {
    float v = x[get_global_id(0)];
    for (int i = 0; i < rounds; i++) v = v * 0.999f + 1.0f;
    x[get_global_id(0)] = v;
}
kernel void twice(global float *x) { x[get_global_id(0)] *= 2; }
kernel void tick(global int *tally) { atomic_inc(tally); }
kernel void move(global const float4 *a, global float4 *b) { b[get_global_id(0)] = a[get_global_id(0)]; }
"""
N = 4096
everything = [device for platform in cl.get_platforms() for device in platform.get_devices()]
devices = [device for device in everything if device.type & cl.device_type.GPU] or everything


class Scene:
    def __init__(self, device=devices[0]):
        self.context = cl.Context([device])
        self.queue = cl.CommandQueue(self.context)  # without profiling
        self.kernels = {
            k.function_name: k for k in cl.Program(self.context, SOURCE).build().all_kernels()
        }
        self.data = self.buffer(4 * N)

    def buffer(self, size):
        return cl.Buffer(self.context, cl.mem_flags.READ_WRITE, size)

    def spin(self, rounds, items=N, queue=None, **options):
        queue = queue or self.queue
        return self.kernels["spin"](queue, (items,), (64,), self.data, np.int32(rounds), **options)

    def twice(self, items=N, **options):
        return self.kernels["twice"](self.queue, (items,), (64,), self.data, **options)


def counts():
    s, values = Scene(), np.arange(N, dtype="f4")
    cl.enqueue_copy(s.queue, s.data, values)
    with rangeprof.range("double"):
        for _ in range(3):
            s.twice()
    cl.enqueue_copy(s.queue, values, s.data)
    print("right" if (values == np.arange(N) * 8).all() else "wrong")
    with cl.CommandQueue(s.context, properties=0) as second, rangeprof.range("second"):
        s.spin(20_000, queue=second)
        cl.enqueue_copy(second, s.buffer(4 * N), s.data, byte_count=1024)
        cl.enqueue_fill_buffer(second, s.data, np.float32(0), 0, 256)
        cl.enqueue_nd_range_kernel(second, s.kernels["twice"], (4,), (64,), g_times_l=True)


def frames(rounds=2000, items=N, count=6):
    s = Scene()
    for _ in range(count):
        with rangeprof.range("step"):
            s.spin(rounds, items)
            s.twice()
        rangeprof.frame()
    s.queue.finish()


def slower():
    frames(8000)


def wider():
    frames(items=N // 2)


def growing():
    s = Scene()
    for number in range(1, 9):
        s.twice(64 * number)
        rangeprof.frame()


def idle():
    """As long idle as busy."""
    s = Scene()
    s.spin(1).wait()
    rounds = 1_000_000 if devices[0].type & cl.device_type.GPU else 10_000  # some milliseconds
    for name in "busy", "half":
        with rangeprof.range(name):
            for _ in range(4):
                event = s.spin(rounds)
                if name == "half":
                    event.wait()
                    time.sleep((event.profile.end - event.profile.start) / 1e9 * 4 / 3)
        s.queue.finish()


def several():
    for device, items in zip(everything, (64, 128), strict=False):
        Scene(device).twice(items).wait()


def gated():
    s = Scene()
    gate = cl.UserEvent(s.context)
    s.twice(wait_for=[gate])
    gate.set_status(cl.command_execution_status.COMPLETE)
    s.spin(1).wait()


def runs(tally, fault):
    """It does something else in its second run, or dies there."""
    with open(tally, "a") as file:
        file.write("x")
    second, s = os.path.getsize(tally) == 2, Scene()
    with rangeprof.range("steady"):
        s.spin(100)
    with rangeprof.range("varying"):
        s.twice()
        s.twice(128 if second else 64)
    s.queue.finish()
    if second and fault == "dies":
        os.abort()


def ticks(tally, kind):
    """Each thread adds one to the file. It differs or dies in its second run, or has frames."""
    with open(f"{tally}.runs", "a") as file:
        file.write("x")
    second, s, mapped = os.path.getsize(f"{tally}.runs") == 2, Scene(), np.memmap(tally, "i4")
    shared = cl.Buffer(s.context, cl.mem_flags.USE_HOST_PTR, hostbuf=mapped)

    def tick(name, items):
        with rangeprof.range(name):
            s.kernels["tick"](s.queue, (items,), (8,), shared)

    for _ in range(30 if kind == "frames" else 1):
        for number in range(5 if kind == "frames" else 300):
            tick(f"row {number % 40}", 8 * (1 + number % 40))
        time.sleep(0.05 * (kind == "same"))
        tick("varying", 8)
        tick("varying", 16 if second and kind == "differs" else 8)
        if kind == "frames":
            rangeprof.frame()
    s.queue.finish()
    if second and kind == "dies":
        os.abort()


def copy(size=1 << 30):
    s = Scene()
    a, b = s.buffer(size), s.buffer(size)
    for name in "first", "copy":
        with rangeprof.range(name):
            s.kernels["move"](s.queue, (size // 16,), (256,), a, b)
    s.queue.finish()


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
