"""The pipeline that the command line and the action both call."""
