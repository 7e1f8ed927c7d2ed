"""Making the calls that the config lists, and recording what they return."""
