"""A module for each of the `stoker` command's subcommands."""
