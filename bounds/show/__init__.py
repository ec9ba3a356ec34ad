"""Display. A view turns a result into a document or a figure, and each medium renders any document."""
