"""The kinds of OpenKruise that have no folder of their own."""
