"""Reading small files that a test spells out."""

import io

from app.files import writing
from app.files.batches import as_frame
from app.files.options import Options
from app.files.reading import check_file


def as_records(kind, columns):
    return writing.as_records(kind, as_frame(kind, columns))


def read_with_report(content, kind="ratings", stored=None, **options):
    file = io.BytesIO(content.encode() if isinstance(content, str) else content)
    with check_file(file, kind, Options(**options), stored) as checked:
        return [record for batch in checked.batches() for record in as_records(*batch)], checked.report


def read(content, kind="ratings", **options):
    """The records, as the JSON routes would show them."""
    return read_with_report(content, kind, **options)[0]


def column(name, content, kind="ratings", **options):
    return [record[name] for record in read(content, kind, **options)]
