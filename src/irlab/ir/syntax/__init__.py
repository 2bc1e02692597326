"""MLIR as text: reading it and writing it."""
