"""The operator's pages. They are drawn on the server, from what the API's own handlers answer."""
