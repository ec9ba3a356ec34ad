"""One view for each question: `document(result)`, and `figure(result)` where there is one."""
