"""The GitHub Action: events, the runner's files, the comment and the status."""
