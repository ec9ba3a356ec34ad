"""Documents and figures, and the media that show them: the terminal, HTML, Markdown and LaTeX."""
