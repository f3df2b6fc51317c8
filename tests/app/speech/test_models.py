"""Downloads from a local fake of the Hub, which serves a miniature Whisper with random weights."""

import hashlib
import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import psutil
import pytest

from app.core.worker import WorkerClosedError
from app.speech.models import ModelError, ModelStore

TRUNCATED_BYTES = 1000


@pytest.fixture(scope="module")
def source_directory(tmp_path_factory):
    import transformers

    directory = tmp_path_factory.mktemp("source")
    tokens = ["a", "b", "<|endoftext|>", "<|startoftranscript|>", "<|notimestamps|>"]
    sizes = {"layers": 1, "attention_heads": 1, "ffn_dim": 8}
    config = transformers.WhisperConfig(
        vocab_size=len(tokens),
        d_model=8,
        **{f"{stack}_{name}": size for stack in ("encoder", "decoder") for name, size in sizes.items()},
        **{f"{name}_token_id": 2 for name in ("pad", "bos", "eos", "decoder_start")},
    )
    transformers.WhisperForConditionalGeneration(config).save_pretrained(directory)
    transformers.WhisperTokenizer({token: index for index, token in enumerate(tokens)}, []).save_pretrained(
        directory
    )
    transformers.WhisperFeatureExtractor().save_pretrained(directory)
    return directory


@pytest.fixture
def hub(source_directory, monkeypatch):
    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            content = (source_directory / self.path.rpartition("/")[2]).read_bytes()
            start = int(self.headers.get("Range", "bytes=0-")[6:-1])
            server.requests.append((self.command, Path(self.path).name, start))
            self.send_response(206 if start else 200)
            self.send_header("X-Repo-Commit", "0" * 40)
            self.send_header("X-Xet-Hash", "0" * 64)
            self.send_header("X-Xet-Refresh-Route", "/unused")
            self.send_header("ETag", hashlib.sha256(content).hexdigest())
            self.send_header("Content-Length", str(len(content) - start))
            self.end_headers()
            return content[start:]

        def do_GET(self):
            content = self.do_HEAD()
            self.wfile.write(server.transform_weights(content) if "safetensors" in self.path else content)

        def log_message(self, *_):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.requests, server.transform_weights = [], bytes
    threading.Thread(target=server.serve_forever, daemon=True).start()
    monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.delenv("HF_HUB_OFFLINE", raising=False)
    monkeypatch.delenv("HF_HUB_DISABLE_XET", raising=False)
    yield server
    server.shutdown()
    server.server_close()


def test_parts_are_fetched_in_turn_with_monotonic_progress_and_only_once(hub):
    progress = []
    store = ModelStore(on_progress=progress.append)
    directories = store.fetch_model(None)
    draft_directory = next(directories)
    assert store.find_installed(None) == [draft_directory, None]
    installed = [draft_directory, *directories]
    fractions = [event.fraction for event in progress]
    assert fractions == sorted(fractions) and (fractions[0], fractions[-1]) == (0, 1)
    assert sorted(path for path in store.directory.iterdir() if path.is_dir()) == installed

    hub.requests.clear()
    assert list(store.fetch_model(None)) == installed
    assert hub.requests == []

    weights = bytearray((draft_directory / "model.bin").read_bytes())
    weights[len(weights) // 2] ^= 1
    (draft_directory / "model.bin").write_bytes(weights)
    assert not store.has_model(None)
    hub.transform_weights = lambda content: content[::-1]
    with pytest.raises(ModelError, match="damaged and could not be replaced: the download failed"):
        list(store.fetch_model(None))
    assert not list(store.directory.rglob("*.partial"))


def test_interrupted_download_resumes_in_a_later_process_and_prints_nothing(hub):
    hub.transform_weights = lambda content: content[:TRUNCATED_BYTES]
    with pytest.raises(ModelError, match="the download failed"):
        list(ModelStore().fetch_model("tiny.en"))
    hub.requests, hub.transform_weights = [], bytes
    script = "from app.speech.models import ModelStore; list(ModelStore().fetch_model('tiny.en'))"
    result = subprocess.run(
        [sys.executable, "-c", script], cwd=Path(__file__).parents[3], capture_output=True
    )
    assert (result.returncode, result.stdout, result.stderr) == (0, b"", b"")
    downloads = [request[1:] for request in hub.requests if request[0] == "GET"]
    assert downloads == [("model.safetensors", 3 * TRUNCATED_BYTES)]
    assert ModelStore().has_model("tiny.en")


def test_offline_error_mentions_the_network_and_leaves_no_directory(monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    store = ModelStore()
    with pytest.raises(ModelError, match="Check the network"):
        list(store.fetch_model(None))
    assert not any(path.is_dir() for path in store.directory.iterdir())


def test_close_aborts_a_download_and_its_process(hub):
    children_before = set(psutil.Process().children())
    store = ModelStore(on_progress=lambda _: store.close())
    with pytest.raises(WorkerClosedError):
        list(store.fetch_model("tiny.en"))
    started = set(psutil.Process().children()) - children_before
    assert all("resource_tracker" in " ".join(child.cmdline()) for child in started)
    assert not store.has_model("tiny.en")


def test_local_directory_is_converted_without_the_network(hub, source_directory, tmp_path):
    (converted,) = ModelStore().fetch_model(str(source_directory))
    copy = shutil.copytree(converted, tmp_path / "copied model")
    assert list(ModelStore().fetch_model(str(copy))) == [copy]
    assert hub.requests == []
    (copy / "tokenizer.json").unlink()
    with pytest.raises(ModelError, match="has no tokenizer"):
        list(ModelStore().fetch_model(str(copy)))


def test_unknown_name_and_directory_without_a_model_are_rejected(tmp_path):
    with pytest.raises(ModelError, match="neither a directory nor one of"):
        ModelStore().has_model("huge.en")
    with pytest.raises(ModelError, match="contains no Whisper model"):
        ModelStore().has_model(str(tmp_path))
