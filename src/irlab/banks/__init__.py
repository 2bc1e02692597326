"""Shared-memory banks: what a warp's access costs, and layouts that make it cheaper."""

from irlab.banks.accesses import TileAccess, tile_access
from irlab.banks.cost import AccessError, group_size, ideal_wavefronts, schedule, wavefronts
from irlab.banks.fragments import fragment_map
from irlab.banks.layouts import Layout, LayoutError, Swizzle
from irlab.banks.published import published_measurements

__all__ = [
    "AccessError",
    "Layout",
    "LayoutError",
    "Swizzle",
    "TileAccess",
    "fragment_map",
    "group_size",
    "ideal_wavefronts",
    "published_measurements",
    "schedule",
    "tile_access",
    "wavefronts",
]
