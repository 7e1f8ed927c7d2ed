name: driftgate
description: Catch breaking changes to an MCP server in the pull request that makes them.
branding:
  icon: shield
  color: blue

inputs:
  command:
    description: The command that starts the server. Leave it out to use the servers in .driftgate.yml.
  url:
    description: The server's HTTP address. With a command, driftgate starts the server and waits for it.
  snapshot:
    description: A snapshot file from an earlier step, or a folder with one for each server. No server is started.
  setup:
    description: A shell script that installs or builds the servers. It runs before the setup in the config.
  env:
    description: Variables for the servers, one NAME=value a line.
  headers:
    description: "HTTP headers for the url, one Name: value a line."
  working-directory:
    description: The project's folder in the repository.
  server:
    description: The name of one server to check. By default, all in the config.
  timeout:
    description: Seconds for each server to start and list everything. By default the config's, or 30.
  fail-on:
    description: The mildest change that fails (breaking, non-breaking or patch), or never. It can only tighten the config's.
  comment:
    description: Whether to comment on the pull request.
    default: "true"
  template:
    description: The path of a comment template, read from the base branch.
  status-context:
    description: The name of the commit status. It also keys the comment, so give each step its own.
    default: driftgate
  github-token:
    description: The token for the comment, the status and a slash command's commit. The server never gets it.
    default: ${{ github.token }}

outputs:
  verdict:
    description: breaking, non-breaking, patch, unchanged or error.
  passed:
    description: true or false.
  bump:
    description: The version bump that the changes call for (major, minor, patch or none).
  breaking-count:
    description: The number of breaking changes, accepted ones included.
  non-breaking-count:
    description: The number of non-breaking changes.
  patch-count:
    description: The number of patch changes.
  report-path:
    description: The JSON report.
  markdown-path:
    description: The Markdown report.
  snapshot-path:
    description: The fresh baseline, or a folder of them where there are several servers.

runs:
  using: docker
  image: Dockerfile
