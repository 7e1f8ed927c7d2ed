"""Starting a program: its command, variables, secrets and processes, and the copy of a project that it runs in."""
