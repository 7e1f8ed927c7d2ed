"""Comparing two schemas of one tool: a walk lists their differences, and a judge rules on each."""
