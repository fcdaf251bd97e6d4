"""A store's titles: reading its export, indexing it and finding the right three."""
