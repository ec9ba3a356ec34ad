"""What the papers claim, and how that compares with what happens."""
