"""Packing a project as it is published, installing it as users do, and starting what was installed."""
