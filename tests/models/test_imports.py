import subprocess
import sys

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
