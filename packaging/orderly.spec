# The PyInstaller specification of the desktop bundle. packaging/bundle runs it.
import sys
from importlib.metadata import distributions
from pathlib import Path

from PyInstaller.utils.hooks import collect_data_files, collect_submodules

SPEC_DIRECTORY = Path(SPECPATH)
ROOT = SPEC_DIRECTORY.parent
sys.path.insert(0, str(ROOT))

from app import VERSION


def render_icon():
    """Linux takes the SVG from the desktop entry; macOS and Windows need their own formats."""
    from PySide6.QtCore import QSize
    from PySide6.QtGui import QImageReader

    suffix, size = ("icns", 512) if sys.platform == "darwin" else ("ico", 256)
    reader = QImageReader(str(ROOT / "assets" / "ui" / "icon.svg"))
    reader.setScaledSize(QSize(size, size))
    path = str(Path(workpath) / f"orderly.{suffix}")
    assert reader.read().save(path), f"could not write {path}"
    return path


def collect_cublas():
    """CTranslate2 opens cuBLAS 12 by name, so it goes in the bundle's library search path."""
    return [
        (str(file.locate()), ".")
        for distribution in distributions(name="nvidia-cublas-cu12")
        for file in distribution.files
        if file.name.startswith(("libcublas", "cublas")) and file.suffix in (".12", ".dll")
    ]


def prefer_interpreter_library(name, source, kind):
    """The standard library needs the interpreter's own OpenSSL or Expat, where Qt pulls in an older one."""
    own = Path(sys.base_prefix) / "lib" / name
    return name, str(own) if kind == "BINARY" and name.startswith("lib") and own.is_file() else source, kind


ICON = None if sys.platform == "linux" else render_icon()

analysis = Analysis(
    [str(ROOT / "app" / "__main__.py")],
    pathex=[str(ROOT)],
    binaries=collect_cublas(),
    datas=[
        (str(ROOT / "assets"), "assets"),
        *collect_data_files("faster_whisper"),  # the voice detector's model
        *collect_data_files("spellchecker", includes=["**/en.*"]),
        *collect_data_files("kernels"),  # transformers reads them when it converts Whisper
    ],
    # Commands, parsers and workers are imported by name, and transformers loads its models lazily.
    hiddenimports=[
        "faster_whisper",
        "spellchecker",  # only its word list is read, by name
        *collect_submodules("app"),
        *collect_submodules("nlu"),
        *collect_submodules("transformers.models.bart"),
        *collect_submodules("transformers.models.whisper"),
    ],
    excludes=["hypothesis", "lark", "mypy", "nltk", "pytest", "sklearn", "tkinter"],
    # ONNX export, at the end of training, reads the source of these packages.
    module_collection_mode={"nlu": "pyz+py", "onnxscript": "pyz+py"},
)
binaries = [prefer_interpreter_library(*entry) for entry in analysis.binaries]
archive = PYZ(analysis.pure)


def create_executable(name, console):
    return EXE(
        archive,
        analysis.scripts,
        name=name,
        console=console,
        exclude_binaries=True,
        icon=ICON,
        entitlements_file=str(SPEC_DIRECTORY / "entitlements.plist"),
    )


# On Windows a program either has a console or has none, so the window gets a second executable.
executables = [create_executable("orderly", console=sys.platform != "darwin")]
if sys.platform == "win32":
    executables.append(create_executable("Orderly Window", console=False))
collection = COLLECT(*executables, binaries, analysis.datas, name="orderly")

if sys.platform == "darwin":
    BUNDLE(
        collection,
        name="Orderly.app",
        icon=ICON,
        version=VERSION,
        bundle_identifier="app.orderly.Orderly",
        info_plist={
            "NSMicrophoneUsageDescription": "Orderly listens to spoken orders. The sound stays on this Mac.",
            "NSHighResolutionCapable": True,
        },
    )
