"""Edits whose answer is known beforehand. Nothing here imports driftgate."""
