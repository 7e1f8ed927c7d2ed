"""Comparing what two servers made of the same generated calls.

`differences` compares one round of calls. A run repeats on fresh starts what it finds, and records what recurs.
`findings` turns that record into changes.
"""
