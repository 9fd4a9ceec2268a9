"""Counters that CUPTI gets by patching a kernel's instructions, which makes it much slower."""

import ctypes as ct
from collections.abc import Sequence

from ..model.reasons import Reason, reason
from . import cupti

_EXECUTED = "smsp__sass_inst_executed_op_"
METRICS = {
    "global_loads": f"{_EXECUTED}global_ld",
    "global_stores": f"{_EXECUTED}global_st",
    **{f"memory_{bits}b": f"{_EXECUTED}memory_{bits}b" for bits in (8, 16, 32, 64, 128)},
}
# The header ends the size of the flush's struct before its last field, and gives its records the
# same size.
_FLUSH_SIZE = 40
_RECORD_WORDS, _VALUES = 6, 5  # CUpti_SassMetrics_Data, and where it points to its values


class Patching:
    """Of the kernels of one context."""

    def __init__(self, names: Sequence[str], ordinal: int, context: int) -> None:
        self._context = context
        cupti.ask("ProfilerInitialize")
        chip = cupti.ask("DeviceGetChipName", "z device, s chip", device=ordinal).chip
        count = cupti.ask("SassMetricsGetNumOfMetrics", "s chip, z count", chip=chip).count
        listed = (ct.c_uint64 * (3 * count))()  # a number, a name and a description each
        fields = "s chip, z count, p listed"
        cupti.ask("SassMetricsGetMetrics", fields, chip=chip, count=count, listed=listed)
        numbers = {ct.string_at(listed[i + 1]).decode(): listed[i] for i in range(0, 3 * count, 3)}
        self._numbers = {n: numbers.get(METRICS.get(n, n.removesuffix(".sum"))) for n in names}
        self._lacking = reason("not-on-chip", chip.decode())
        self._wanted = {number for number in self._numbers.values() if number is not None}
        if self._wanted:
            # Each number is followed by its granularity, which is the whole GPU.
            configs = (ct.c_uint64 * (2 * len(self._wanted)))()
            configs[::2] = list(self._wanted)
            fields = "z count, p configs, i device"
            count = len(self._wanted)
            cupti.ask("SassMetricsSetConfig", fields, count=count, configs=configs, device=ordinal)
            cupti.ask("SassMetricsEnable", "p context, b lazy", context=context, lazy=1)

    def take(self) -> dict[str, int | Reason]:
        """What has been counted since the last call. The device must be idle."""
        totals = dict.fromkeys(self._wanted, 0)
        fields, own = "p context, z count, z each", {"context": self._context}
        held = self._wanted and cupti.ask("SassMetricsGetDataProperties", fields, **own)
        if held and held.count:
            records = (ct.c_uint64 * (_RECORD_WORDS * held.count))()
            values = (ct.c_uint64 * (2 * held.count * held.each))()  # a number and a count each
            first = ct.addressof(values)
            records[::_RECORD_WORDS] = [_FLUSH_SIZE] * held.count
            records[_VALUES::_RECORD_WORDS] = range(
                first, first + ct.sizeof(values), 16 * held.each
            )
            own |= {"count": held.count, "each": held.each, "struct_size": _FLUSH_SIZE}
            cupti.ask("SassMetricsFlushData", f"{fields}, p records", records=records, **own)
            for number, count in zip(values[::2], values[1::2], strict=True):
                if count:
                    totals[number] += count
        return {
            name: self._lacking if number is None else totals[number]
            for name, number in self._numbers.items()
        }
