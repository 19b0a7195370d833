"""Reading small files that a test spells out."""

import io

from app.files.batches import as_frame
from app.files.options import Options
from app.files.reading import check_file
from app.files.writing import spell


def as_records(kind, columns):
    return spell(kind, as_frame(kind, columns)).to_dicts()


def read_with_report(content, kind="ratings", **options):
    file = io.BytesIO(content.encode() if isinstance(content, str) else content)
    with check_file(file, kind, Options(**options)) as checked:
        return [record for batch in checked.batches() for record in as_records(*batch)], checked.report


def read(content, kind="ratings", **options):
    """The records, as the JSON routes would show them."""
    return read_with_report(content, kind, **options)[0]


def column(name, content, kind="ratings", **options):
    return [record[name] for record in read(content, kind, **options)]
