"""A second, slow and plain implementation of the tables, for the tests to hold the program to.

recording.py gets the records without our reader, tables.py pairs them, tally.py buckets the result,
and scenario.py makes seeded random traces.
"""
