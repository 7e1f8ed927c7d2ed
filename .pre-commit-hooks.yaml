- id: driftgate
  name: driftgate
  description: Fail when the MCP server has a breaking change that its baseline lacks.
  entry: driftgate check --no-base --no-package --no-revisions
  language: python
  pass_filenames: false
  always_run: true
