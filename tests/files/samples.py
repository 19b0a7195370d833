"""Reading small files that a test spells out."""

import tempfile
from pathlib import Path

from app.files.batches import as_frame
from app.files.options import Options
from app.files.reading import check_file
from app.files.writing import as_records


def read_with_report(content, kind="ratings", **options):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "upload")
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        with check_file(path, kind, Options(**options)) as checked:
            batches = list(checked.batches())
    return [record for one, columns in batches for record in as_records(one, as_frame(one, columns))], checked.report


def read(content, kind="ratings", **options):
    """The records, as the JSON routes would show them."""
    return read_with_report(content, kind, **options)[0]


def column(name, content, kind="ratings", **options):
    return [record[name] for record in read(content, kind, **options)]
