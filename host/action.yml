name: driftgate on the host
description: driftgate with no container, for any toolchain and any runner. It does not isolate the server.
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
    description: The token for the comment, the status and a slash command's commit. It is kept out of the server's environment.
    default: ${{ github.token }}

outputs:
  verdict:
    description: breaking, non-breaking, patch, unchanged or error.
    value: ${{ steps.check.outputs.verdict }}
  passed:
    description: true or false.
    value: ${{ steps.check.outputs.passed }}
  bump:
    description: The version bump that the changes call for (major, minor, patch or none).
    value: ${{ steps.check.outputs.bump }}
  breaking-count:
    description: The number of breaking changes, accepted ones included.
    value: ${{ steps.check.outputs.breaking-count }}
  non-breaking-count:
    description: The number of non-breaking changes.
    value: ${{ steps.check.outputs.non-breaking-count }}
  patch-count:
    description: The number of patch changes.
    value: ${{ steps.check.outputs.patch-count }}
  report-path:
    description: The JSON report.
    value: ${{ steps.check.outputs.report-path }}
  markdown-path:
    description: The Markdown report.
    value: ${{ steps.check.outputs.markdown-path }}
  snapshot-path:
    description: The fresh baseline, or a folder of them where there are several servers.
    value: ${{ steps.check.outputs.snapshot-path }}

runs:
  using: composite
  steps:
    - name: Install driftgate
      id: install
      shell: bash
      run: source "$GITHUB_ACTION_PATH/install.sh"
    - name: Check the contract
      id: check
      shell: bash
      run: exec "$DRIFTGATE_PYTHON" -I "$GITHUB_ACTION_PATH/../entrypoint.py" --host
      env:
        DRIFTGATE_PYTHON: ${{ steps.install.outputs.python }}
        MSYS2_ENV_CONV_EXCL: INPUT_ # or bash on Windows rewrites inputs that look like paths
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_URL: ${{ inputs.url }}
        INPUT_SNAPSHOT: ${{ inputs.snapshot }}
        INPUT_SETUP: ${{ inputs.setup }}
        INPUT_ENV: ${{ inputs.env }}
        INPUT_HEADERS: ${{ inputs.headers }}
        INPUT_WORKING_DIRECTORY: ${{ inputs.working-directory }}
        INPUT_SERVER: ${{ inputs.server }}
        INPUT_TIMEOUT: ${{ inputs.timeout }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_COMMENT: ${{ inputs.comment }}
        INPUT_TEMPLATE: ${{ inputs.template }}
        INPUT_STATUS_CONTEXT: ${{ inputs.status-context }}
        INPUT_GITHUB_TOKEN: ${{ inputs.github-token }}
