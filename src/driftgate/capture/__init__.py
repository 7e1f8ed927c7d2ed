"""Running a server and listing its contract."""
