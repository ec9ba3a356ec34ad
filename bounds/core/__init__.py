"""The frame that every paper is written in: constants, theorems, and their evaluation."""
