"""Tables of any origin: which row is the header, which column is what, and what task they hold."""
