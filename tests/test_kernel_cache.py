import os
from pathlib import Path

from app.kernel_cache import source_digest, use_kernel_cache


def test_the_digest_follows_kernels_and_what_they_import(tmp_path):
    digests = []
    (tmp_path / "kernel.py").write_text("\nimport numba\nfrom app.constants import LIMIT\n")
    for name, text in (("constants", "LIMIT = 1"), ("constants", "LIMIT = 2"), ("unrelated", "")):
        (tmp_path / f"{name}.py").write_text(text)
        digests.append(source_digest(tmp_path))

    assert digests[0] != digests[1] == digests[2]


def test_a_temporary_folder_serves_where_the_cache_cannot_be_written(tmp_path, monkeypatch):
    (tmp_path / "file").touch()  # No folder can be made inside a file, not even by root.
    for given, is_used in (("folder", True), ("file", False)):
        monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / given))

        use_kernel_cache()

        chosen = Path(os.environ["NUMBA_CACHE_DIR"])
        assert (chosen.name, chosen.parent == tmp_path / given) == (f"kernels-{source_digest()}", is_used)
