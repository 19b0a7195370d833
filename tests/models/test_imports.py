import subprocess
import sys

TWO_FITS = """
from concurrent.futures import ThreadPoolExecutor
import numpy as np
from app.models.blend.sparse import diagonal
from app.models.items.auto.low_rank import LowRank
from app.models.text.tfidf import Vocabulary

with ThreadPoolExecutor() as threads:
    fits = threads.submit(Vocabulary.fit, ["jazz"]), threads.submit(LowRank.fit, diagonal(np.arange(9)), 9, 2, 0)
print(*(type(fit.result()).__name__ for fit in fits))
"""


def test_two_fits_may_be_the_first_to_need_a_library_at_once():
    done = subprocess.run([sys.executable, "-c", TWO_FITS], capture_output=True, text=True)

    assert done.stdout == "tuple LowRank\n", done.stderr
