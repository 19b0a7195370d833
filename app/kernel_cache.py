"""Where numba keeps compiled kernels. Its own choice, beside the source, fails in a read-only install, and it notices a
change to a kernel's own file only, so that a kernel could outlive the constants that it was compiled with."""

import atexit
import hashlib
import os
import re
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

import platformdirs

SOURCE = Path(__file__).parent
KEPT_FOLDERS = 8
_OWN_IMPORT = re.compile(rb"^from app\.([\w.]+) import", re.MULTILINE)


def use_kernel_cache() -> None:
    """Choose a writable folder named by the source's digest. Call it before numba is imported; children inherit it."""
    name = f"kernels-{source_digest()}"
    chosen = Path(os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_path("kith"))
    folder = chosen if chosen.name == name else chosen / name
    try:
        folder.mkdir(parents=True, exist_ok=True)
        os.utime(folder)
    except OSError:  # Every start then compiles anew.
        folder = Path(tempfile.mkdtemp(prefix="kith-")) / name
        atexit.register(shutil.rmtree, folder.parent, ignore_errors=True)
    with suppress(OSError):  # Another process may be removing the same ones.
        for old in sorted(folder.parent.glob("kernels-*"), key=os.path.getmtime)[:-KEPT_FOLDERS]:
            shutil.rmtree(old)
    os.environ["NUMBA_CACHE_DIR"] = str(folder)


def source_digest(source: Path = SOURCE) -> str:
    """Of the modules that hold kernels, and of those of Kith's own that they import from."""
    modules = set()
    for path in source.rglob("*.py"):
        if b"\nimport numba" in (text := path.read_bytes()):
            imported = (source / f"{name.decode().replace('.', '/')}.py" for name in _OWN_IMPORT.findall(text))
            modules.update([path, *filter(Path.exists, imported)])
    return hashlib.sha256(b"".join(path.read_bytes() for path in sorted(modules))).hexdigest()[:16]
