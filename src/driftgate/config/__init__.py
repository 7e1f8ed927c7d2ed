"""A repository's config: its servers and its policy."""
