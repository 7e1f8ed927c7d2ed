rules:
  unpinned-uses:
    config:
      policies:
        # GitHub's and Docker's own actions are followed by major version. Any other must be pinned to a commit.
        actions/*: ref-pin
        docker/*: ref-pin
        "*": hash-pin
