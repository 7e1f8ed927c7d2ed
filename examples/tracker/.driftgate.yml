servers:
  tracker:
    command: python server.py
    calls:
      - {tool: create, arguments: {issue: {title: The login page is slow}}}
      - {tool: search, arguments: {query: login}}
