"""Launch files: what users start when they install a plugin or a bundle, or run `npx NAME`."""
