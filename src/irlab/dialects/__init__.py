"""The dialects that irlab reads. Importing this package defines their ops, and lists their rules."""

from irlab.dialects import affine, arith, func, gpu, linalg, memref, scf, vector
from irlab.dialects.nvgpu import ops as nvgpu_ops
from irlab.dialects.nvgpu import verifiers as nvgpu_verifiers
from irlab.dialects.tosa import (
    control_flow,
    fold_arithmetic,
    fold_cast,
    fold_choices,
    fold_layerwise,
    fold_layout,
    fold_mul,
    fold_slice,
    fold_windows,
    verify_elementwise,
    verify_layout,
    verify_windows,
)
from irlab.rules.rule import rules_in

VERIFIERS = rules_in(
    *(func, arith, memref, vector, scf, affine, gpu, linalg),
    *(nvgpu_ops, nvgpu_verifiers),
    *(control_flow, verify_elementwise, verify_layout, verify_windows),
)
FOLDS = rules_in(fold_arithmetic, fold_mul, fold_choices, fold_cast, fold_layout, fold_slice, fold_windows)
LAYERWISE_FOLDS = rules_in(fold_layerwise)

# Dialect types and attributes that signatures and rules understand. Any other passes through unchecked.
UNDERSTOOD = (
    "!tosa.",
    "#tosa.",
    "#arith.",
    "#gpu",
    "!gpu.async.token",
    "!nvgpu.device.async.token",
    "#vector.",
    "#linalg.iterator_type",
    "affine_set",
    "loc",
)
