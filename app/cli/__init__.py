"""The `kith` command. Its modules import what is slow only inside the commands that need it."""
