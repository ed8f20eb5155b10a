"""Whether this process is one of torch.distributed's, without importing torch."""

import sys
from types import ModuleType


def started_distributed() -> ModuleType | None:
    """torch.distributed, if it has been started. A program that has not imported torch has not started it."""
    distributed = sys.modules.get("torch.distributed")
    return distributed if distributed and distributed.is_available() and distributed.is_initialized() else None
