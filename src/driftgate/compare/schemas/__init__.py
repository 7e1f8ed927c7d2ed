"""Comparing two schemas of one tool.

Start at `comparison`. It reads both schemas (`reading`), lists where they differ (`walk`), decides which of the
differences are breaks (`judge`), and words the findings (`findings`).
"""
