"""Running a pull request's code as an unprivileged user, away from the token and the workspace."""
