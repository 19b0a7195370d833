"""Generates kith_client/generated from the server's OpenAPI schema. `make client` runs it."""
