"""Slash commands: `/driftgate accept` and `/driftgate snapshot`, as comments on a pull request.

They run with a token that can write to the repository, so none of the pull request's code is ever run here.
"""
