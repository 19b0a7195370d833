"""The most that Kith accepts. Past a limit, a request is refused before any work is done on it."""

ID_CHARACTERS = 512
TEXT_CHARACTERS = 50_000
LABELS = 1_000  # categories, topics or aliases of one record
NUMBER = 1e15
ATTRIBUTES = 100  # of one record
ATTRIBUTE_BYTES = 16_384  # of one record, as JSON
ATTRIBUTE_NAMES = 500  # of one kind of record
ATTRIBUTE_NAME_CHARACTERS = 64
VECTOR_LENGTH = 4_096
MERGES = 100  # in one request
BATCH_RECORDS = 10_000
BODY_BYTES = 32 * 2**20
HELD_BODY_BYTES = 256 * 2**20  # of all the requests that a process is serving
JSON_VALUES = 500_000  # in one body
FILE_BYTES = 10 * 2**30  # unpacked
WORKBOOK_BYTES = 512 * 2**20  # unpacked
JSON_ARRAY_BYTES = 128 * 2**20  # as a file
FILE_COLUMNS = 2_000
LINE_BYTES = 2**20
PAGE_RESULTS = 1_000
REPEATED_VALUES = 1_000  # of `exclude`, `liked` or `category`
WEBHOOKS = 20
QUEUED_RECORDS = 200_000
QUEUED_COMPUTATIONS = 256
