"""From a store's export, in any format, to rows."""
