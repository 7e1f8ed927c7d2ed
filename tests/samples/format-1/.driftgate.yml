format: 1
servers:
  tracker:
    command: [python, server.py]
    setup: "true"
    cwd: .
    env: {KEY: "${KEY:-dummy}", VERSION: 1.10, DEBUG: yes, EMPTY: }
    timeout: 60
    protocol: 2025-11-25
    client-capabilities: {roots: {listChanged: true}, sampling: {}}
  hosted:
    url: http://127.0.0.1:8000/mcp
    headers: {Authorization: "Bearer ${TOKEN}"}
fail-on: non-breaking
rules: {object-closed: non-breaking}
ignore: ["debug_*"]
ignore-paths: [search.inputSchema.properties.fields.default]
require-baseline: true
rename-threshold: 0.9
clients: [anthropic, openai]
fail-on-hazards: true
template: comment.j2
