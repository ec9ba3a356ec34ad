"""What an algorithm is, the linear system that is read off its update, and a run of it."""
