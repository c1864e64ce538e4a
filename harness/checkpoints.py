"""A network and its momentum between two epochs, in one safetensors file."""

import json
import logging
import time
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor, nn

from earbench.loaders.errors import InputError
from earbench.loaders.files import replacing

logger = logging.getLogger(__name__)

_TRAINING_PER_SAVING = 20  # saving takes at most about 5% of the time


class Checkpoint:
    """Saves after an epoch whenever that is cheap beside the training that it protects."""

    def __init__(self, folder: Path, module: nn.Module, velocities: dict[str, Tensor]) -> None:
        self.path, self.module = folder / "network.safetensors", module
        self._velocities = {f"momentum.{name}": value for name, value in velocities.items()}
        self._due = 0.0

    def restore(self) -> list[float]:
        """Load the saved state, if there is one, and return the loss of each epoch behind it."""
        for abandoned in self.path.parent.glob(".*.partial"):
            abandoned.unlink()
        if not self.path.exists():
            return []
        try:
            with safe_open(self.path, "pt") as file:
                losses: list[float] = json.loads(file.metadata()["losses"])
                saved = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        except SafetensorError:
            logger.warning("%s is damaged, so training starts again.", self.path)
            return []
        self.module.load_state_dict({n: saved[f"module.{n}"] for n in self.module.state_dict()})
        for name, velocity in self._velocities.items():
            velocity.copy_(saved[name])
        return losses

    def save(self, losses: list[float], *, last: bool) -> None:
        """Write the state after the epochs that gave `losses`."""
        if (start := time.monotonic()) < self._due and not last:
            return
        state = {f"module.{name}": value for name, value in self.module.state_dict().items()}
        # Copies, since the format takes neither shared nor channels-last memory.
        copies = {
            name: torch.empty(value.shape, dtype=value.dtype).copy_(value)
            for name, value in (state | self._velocities).items()
        }
        with replacing(self.path) as partial:
            try:
                save_file(copies, partial, {"losses": json.dumps(losses)})
            except SafetensorError as error:
                raise InputError(f"Cannot write {self.path}: {error}") from None
        self._due = start + (1 + _TRAINING_PER_SAVING) * (time.monotonic() - start)
