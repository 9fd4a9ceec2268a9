"""Which device wgpu runs on."""

from typing import Any

from ..model import pci


def describe(info: Any) -> dict[str, Any]:
    """wgpu gives no UUID, so a GPU is placed on the bus only if no other there is of its model."""
    model = f"{info['vendor_id']:04x}:{info['device_id']:04x}"
    cards = [card.pci for card in pci.cards() if card.model == model]
    return {
        "api": "vulkan",
        "renderer": info["device"],
        "vendor": info["vendor"],
        "version": f"({info['vendor']} {info['description']})",
        "software": info["adapter_type"] == "CPU",
        "uuid": None,
        "pci": cards[0] if len(cards) == 1 else None,
    }
