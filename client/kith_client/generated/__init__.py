"""Written by `make client` from the server's OpenAPI schema."""
