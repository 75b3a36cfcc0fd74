"""`python -m bench.tpcds`"""

from bench.tpc import main

main("tpcds", "TPC-DS")
