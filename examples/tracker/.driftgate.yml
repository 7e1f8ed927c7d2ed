servers:
  tracker:
    command: python server.py
require-baseline: true
