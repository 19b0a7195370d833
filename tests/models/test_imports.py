import ast
import subprocess
import sys
from pathlib import Path

from app import models

TWO_FITS = """
from concurrent.futures import ThreadPoolExecutor
import numpy as np
from app.models.content.embeddings import InvertedFile
from app.models.text.tfidf import Vocabulary

with ThreadPoolExecutor() as threads:
    fits = threads.submit(Vocabulary.fit, ["jazz"]), threads.submit(InvertedFile.fit, np.eye(9, dtype="f4"), 0)
print(*(type(fit.result()).__name__ for fit in fits))
"""


def test_two_fits_may_be_the_first_to_need_a_library_at_once():
    done = subprocess.run([sys.executable, "-c", TWO_FITS], capture_output=True, text=True)

    assert done.stdout == "tuple InvertedFile\n", done.stderr


def test_scikit_learn_is_imported_only_under_the_lock():
    unlocked = []
    for path in Path(models.__file__).parent.rglob("*.py"):
        nodes = list(ast.walk(ast.parse(path.read_text(encoding="utf-8"))))
        blocks = [node for node in nodes if isinstance(node, ast.With) and ast.unparse(node.items[0]) == "importing"]
        imports = {node for node in nodes if isinstance(node, ast.ImportFrom) and node.module.startswith("sklearn")}
        unlocked += [f"{path}:{node.lineno}" for node in imports.difference(*(block.body for block in blocks))]

    assert unlocked == []
