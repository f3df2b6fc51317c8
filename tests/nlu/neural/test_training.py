from dataclasses import replace
from itertools import islice

import pytest
import torch

from nlu.errors import InputError
from nlu.neural import training
from nlu.neural.devices import Device
from nlu.neural.prefetch import prefetch_chunks
from nlu.neural.training import TrainingOptions, train_network
from tests.nlu.neural.networks import compute_loss, create_chunk, create_network


@pytest.fixture
def options(tmp_path, monkeypatch):
    monkeypatch.setattr(training, "SNAPSHOT_INTERVAL_SECONDS", 0)
    monkeypatch.setattr(training, "REPORT_INTERVAL_SECONDS", 0)
    return TrainingOptions(20, 0.01, device="cpu", state_path=tmp_path / "model.resume")


def run_training(options, loss_function=compute_loss):
    network, reports = create_network(), []
    train_network(network, create_chunk, loss_function, options, reports.append)
    return network, reports


def interrupt_training(options):
    def interrupt(progress):
        if progress.step == 5:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train_network(create_network(), create_chunk, compute_loss, options, interrupt)


def test_training_reduces_the_loss_and_reports_progress(options):
    network, reports = run_training(options)
    assert compute_loss(network, *map(torch.from_numpy, create_chunk(99)[0])) < 0.05
    assert [report.step for report in reports] == list(range(1, 21))
    assert reports[0].remaining_seconds > reports[-1].remaining_seconds == 0
    assert not options.state_path.exists()


def test_interrupted_run_resumes_to_the_same_weights(options):
    expected, _ = run_training(options)
    interrupt_training(options)
    resumed, reports = run_training(options)
    assert reports[0].step == 5
    torch.testing.assert_close(resumed.state_dict(), expected.state_dict())


def test_state_of_another_run_is_ignored(options):
    interrupt_training(options)
    assert run_training(replace(options, run_key="another menu"))[1][0].step == 1


def test_damaged_state_is_reported(options):
    options.state_path.write_bytes(b"damaged")
    with pytest.raises(InputError, match="delete it"):
        run_training(options)


def test_time_limit_ends_training(options):
    assert len(run_training(replace(options, step_count=10**9, max_seconds=1e-6))[1]) == 1


@pytest.mark.skipif(torch.cuda.is_available(), reason="CUDA works here")
def test_training_falls_back_to_the_cpu_if_cuda_cannot_start(options, monkeypatch):
    monkeypatch.setattr(training, "select_device", lambda _: Device("cuda", "a GPU"))
    move = torch.nn.Module.to

    def move_or_raise(module, device):
        if device == "cuda":
            raise torch.OutOfMemoryError("CUDA out of memory")
        return move(module, device)

    monkeypatch.setattr(torch.nn.Module, "to", move_or_raise)
    assert [report.device for report in run_training(options)[1]] == ["cpu"] * 20


def test_worker_processes_yield_chunks_in_order():
    assert list(islice(prefetch_chunks(str, 3, worker_count=2), 6)) == list("345678")


@pytest.mark.cuda
def test_cuda_run_resumes_on_the_cpu(options, monkeypatch):
    monkeypatch.setenv("ORDERLY_DATA_WORKERS", "0")
    interrupt_training(replace(options, device="cuda"))
    _, reports = run_training(options)
    assert (reports[0].step, reports[0].device) == (5, "cpu")
    assert reports[-1].loss < 0.05


@pytest.mark.cuda
def test_cuda_failure_continues_from_the_last_snapshot(options, monkeypatch):
    monkeypatch.setenv("ORDERLY_DATA_WORKERS", "0")
    calls = iter(range(100))

    def exhaust_memory(network, ids, labels):
        if next(calls) == 6:
            torch.empty(2**42, device="cuda")
        return compute_loss(network, ids, labels)

    _, reports = run_training(replace(options, device="cuda"), exhaust_memory)
    assert [report.device for report in reports] == ["cuda"] * 6 + ["cpu"] * 14
