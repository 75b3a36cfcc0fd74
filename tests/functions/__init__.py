"""Tests that cover all of Spark's functions: its own examples, and random expressions."""
