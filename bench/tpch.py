"""`python -m bench.tpch`"""

from bench.tpc import main

main("tpch", "TPC-H")
