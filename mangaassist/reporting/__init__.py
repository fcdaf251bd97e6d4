"""Reports for people: one description, shown in a terminal or as a self-contained page."""
