"""What the official clients refuse. `make reality` holds all of it to the clients themselves."""
