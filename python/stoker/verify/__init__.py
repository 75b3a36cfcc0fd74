"""Runs a job without and with Stoker, on scratch copies of its outputs, and compares them."""
