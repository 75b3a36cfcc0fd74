"""Runs queries with Stoker off and on, and compares. docs/testing.md shows how."""
