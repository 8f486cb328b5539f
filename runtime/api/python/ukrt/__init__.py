"""Matmul microkernels for NumPy arrays and DLPack tensors."""

from ukrt._native import Weights, best_tile, fill, matmul, mmt4d, pack, unpack

__all__ = ["Weights", "best_tile", "fill", "matmul", "mmt4d", "pack", "unpack"]
