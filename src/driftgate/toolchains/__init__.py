"""What Python, Node and other projects look like: their manifests, workspaces and launchers."""
