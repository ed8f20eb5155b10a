"""Loader: from data sets to augmented batches, on threads and in fixed memory."""

from .batch import LoaderBatch, SkippedItem
from .loader import Loader

__all__ = ["Loader", "LoaderBatch", "SkippedItem"]
