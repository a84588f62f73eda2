"""A folder for each kind. `registry.py` lists them, and the engines know them only through it."""
