"""The questions that users ask, of any paper. Each has a function, a result, and a view in `bounds.show`."""
