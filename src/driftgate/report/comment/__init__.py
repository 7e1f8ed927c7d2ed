"""The parts of the pull request comment: its values, what it shows unfolded, and how it is cut to size."""
