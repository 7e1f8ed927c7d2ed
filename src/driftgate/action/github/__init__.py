"""GitHub's API: commits, pull requests, comments and statuses."""
