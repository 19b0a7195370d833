"""Reading and writing the files that users bring. Nothing here knows HTTP or SQL."""
