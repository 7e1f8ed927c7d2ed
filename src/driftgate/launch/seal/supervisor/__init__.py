"""The program that starts a sealed server, and then judges its system calls.

It runs as the server's user, because root in a container may not read another user's memory. It starts before every
sealed server, so it imports only a few modules of the standard library.
"""
