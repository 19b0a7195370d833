"""The operator's pages. They are rendered on the server, from the replies of the API's own handlers."""
