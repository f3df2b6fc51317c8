"""The training loop: AdamW with warm-up and linear decay, resumable, with a fallback from CUDA to the CPU."""

from __future__ import annotations

import copy
import logging
import pickle
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from nlu.errors import InputError
from nlu.files import write_atomically
from nlu.neural.devices import select_device
from nlu.neural.jobs import ProgressCallback, TrainingProgress, TrainingRequest, ignore_progress
from nlu.neural.network import avoid_cudnn_attention
from nlu.neural.prefetch import get_worker_count, prefetch_chunks

SNAPSHOT_INTERVAL_SECONDS = 60.0
REPORT_INTERVAL_SECONDS = 0.5
"""On CUDA. Reading the loss waits for the GPU, so it is not done at every step."""

Batch = Sequence[NDArray[Any]]
ChunkFactory = Callable[[int], Sequence[Batch]]
"""Returns some batches, which depend only on the chunk index. It must be picklable."""
LossFunction = Callable[..., Tensor]
"""Takes the network, then the arrays of a batch as tensors on the network's device."""


@dataclass(frozen=True)
class TrainingOptions:
    step_count: int
    learning_rate: float
    """The peak rate."""
    learning_rate_overrides: Mapping[str, float] = field(default_factory=dict)
    """Peak rates for the parameters whose name starts with the key."""
    warm_up_fraction: float = 0.04
    weight_decay: float = 0.01
    max_gradient_norm: float = 2.0
    seed: int = 0
    device: str = "auto"
    max_seconds: float | None = None
    """If set, the schedule follows the clock whenever the clock is ahead of the step count."""
    state_path: Path | None = None
    """Where the state is saved for resuming. The file is deleted when training ends."""
    run_key: str = ""
    """Identifies the training data. A saved state with another key, seed or step count is ignored."""

    @classmethod
    def from_request(
        cls,
        request: TrainingRequest,
        default_step_count: int,
        learning_rate: float,
        learning_rate_overrides: Mapping[str, float] | None = None,
    ) -> Self:
        """Return the options of a resumable run, whose state is saved beside the output."""
        return cls(
            request.step_count or default_step_count,
            learning_rate,
            learning_rate_overrides or {},
            seed=request.seed,
            device=request.device,
            max_seconds=request.max_seconds,
            state_path=request.output_path.with_suffix(".resume"),
            run_key=f"{request.menu.version} {request.pairs_path} {request.initial_checkpoint}",
        )


def train_network(
    network: nn.Module,
    create_chunk: ChunkFactory,
    compute_loss: LossFunction,
    options: TrainingOptions,
    on_progress: ProgressCallback = ignore_progress,
) -> None:
    """Train `network` in place, and leave it on the CPU in evaluation mode."""
    run = _TrainingRun(network, create_chunk, compute_loss, options, on_progress)
    device = select_device(options.device).name
    try:
        run.train(device)
    except RuntimeError as error:
        if device == "cpu":
            raise
        logging.getLogger(__name__).warning("CUDA failed, so training continues on the CPU: %s", error)
        run.train("cpu")
    network.load_state_dict(run.state["network"])
    network.eval()
    if options.state_path:
        options.state_path.unlink(missing_ok=True)


class _TrainingRun:
    """Trains a copy of the network. `state` is a snapshot in host memory, so it survives a CUDA failure."""

    def __init__(
        self,
        network: nn.Module,
        create_chunk: ChunkFactory,
        compute_loss: LossFunction,
        options: TrainingOptions,
        on_progress: ProgressCallback,
    ) -> None:
        self._network, self._create_chunk, self._compute_loss = network.cpu(), create_chunk, compute_loss
        self._options, self._on_progress = options, on_progress
        shapes = [(name, *tensor.shape) for name, tensor in network.state_dict().items()]
        key = repr((options.run_key, options.seed, options.step_count, shapes))
        self.state: dict[str, Any] = {"key": key, "step": 0, "chunk": 0, "seconds": 0.0, "optimizer": {}}
        self.state["network"] = network.state_dict()
        if options.state_path and options.state_path.exists():
            try:
                saved_state = torch.load(options.state_path, map_location="cpu", weights_only=True)
            except (RuntimeError, EOFError, OSError, pickle.UnpicklingError):
                raise InputError(f"{options.state_path} is damaged; delete it to restart training") from None
            if saved_state.get("key") == key:
                self.state = saved_state

    def train(self, device: str) -> None:
        options = self._options
        network = copy.deepcopy(self._network)
        network.load_state_dict(self.state["network"])
        optimizer = self._create_optimizer(network.to(device).train())
        step = first_step = self.state["step"]
        chunk_index, earlier_seconds = self.state["chunk"], self.state["seconds"]
        start_time = snapshot_time = report_time = time.monotonic()
        seconds, fraction = earlier_seconds, self._get_fraction(step, earlier_seconds)
        with closing(prefetch_chunks(self._create_chunk, chunk_index, get_worker_count(device))) as chunks:
            while fraction < 1:
                torch.manual_seed(hash((options.seed, chunk_index)))  # dropout repeats after resuming
                for batch in next(chunks):
                    if step == first_step:
                        start_time = time.monotonic()  # the workers' start-up would distort the estimate
                    loss = self._update_weights(network, optimizer, batch, fraction, device)
                    step, now = step + 1, time.monotonic()
                    seconds = earlier_seconds + now - start_time
                    fraction = self._get_fraction(step, seconds)
                    if device == "cpu" or fraction >= 1 or now - report_time > REPORT_INTERVAL_SECONDS:
                        remaining = (options.step_count - step) * (now - start_time) / (step - first_step)
                        if options.max_seconds:
                            remaining = max(min(remaining, options.max_seconds - seconds), 0)
                        self._on_progress(
                            TrainingProgress(step, options.step_count, remaining, loss.item(), device)
                        )
                        report_time = now
                    if fraction >= 1:
                        break
                chunk_index += 1
                if fraction < 1 and time.monotonic() - snapshot_time >= SNAPSHOT_INTERVAL_SECONDS:
                    position = {"step": step, "chunk": chunk_index, "seconds": seconds}
                    self._save_snapshot(network, optimizer, position)
                    snapshot_time = time.monotonic()
        self.state["network"] = _copy_to_cpu(network.state_dict())

    def _get_fraction(self, step: int, seconds: float) -> float:
        options = self._options
        return max(step / options.step_count, seconds / options.max_seconds if options.max_seconds else 0.0)

    def _create_optimizer(self, network: nn.Module) -> torch.optim.Optimizer:
        options = self._options
        groups: dict[float, list[nn.Parameter]] = {}
        for name, parameter in network.named_parameters():
            if parameter.requires_grad:
                rates = (
                    rate for key, rate in options.learning_rate_overrides.items() if name.startswith(key)
                )
                groups.setdefault(next(rates, options.learning_rate), []).append(parameter)
        optimizer = torch.optim.AdamW(
            [{"params": parameters, "peak_rate": rate} for rate, parameters in groups.items()],
            betas=(0.9, 0.98),
            weight_decay=options.weight_decay,
            fused=True,
        )
        optimizer.load_state_dict(optimizer.state_dict() | {"state": copy.deepcopy(self.state["optimizer"])})
        return optimizer

    def _update_weights(
        self, network: nn.Module, optimizer: torch.optim.Optimizer, batch: Batch, fraction: float, device: str
    ) -> Tensor:
        options = self._options
        tensors = [torch.from_numpy(array).to(device, non_blocking=True) for array in batch]
        with torch.autocast("cuda", torch.bfloat16, enabled=device == "cuda"), avoid_cudnn_attention():
            loss = self._compute_loss(network, *tensors)
        optimizer.zero_grad()
        torch.autograd.backward(loss)
        nn.utils.clip_grad_norm_(network.parameters(), options.max_gradient_norm)
        warm_up = (fraction + 1 / options.step_count) / options.warm_up_fraction
        factor = min(warm_up, (1 - fraction) / (1 - options.warm_up_fraction), 1.0)
        for group in optimizer.param_groups:
            group["lr"] = group["peak_rate"] * factor
        optimizer.step()
        return loss.detach()

    def _save_snapshot(
        self, network: nn.Module, optimizer: torch.optim.Optimizer, position: dict[str, Any]
    ) -> None:
        moments = {index: _copy_to_cpu(state) for index, state in optimizer.state_dict()["state"].items()}
        self.state |= position | {"network": _copy_to_cpu(network.state_dict()), "optimizer": moments}
        if path := self._options.state_path:
            path.parent.mkdir(parents=True, exist_ok=True)
            with write_atomically(path) as file:
                torch.save(self.state, file)


def _copy_to_cpu(tensors: Mapping[str, Tensor]) -> dict[str, Tensor]:
    return {name: tensor.to("cpu", copy=True) for name, tensor in tensors.items()}
