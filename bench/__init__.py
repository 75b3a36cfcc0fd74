"""Benchmarks. Run one from the project's root, as in `.venv/bin/python -m bench.tpch`."""
