"""The `stoker` command, as a user runs it."""
