"""What a paper is made of, and how its symbols and lemmas are measured on a problem."""
