"""Telling which server of the base is which server of the change, across moves and renames."""
