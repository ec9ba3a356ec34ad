"""What every choice of stepsizes shares: the goal and its floor, the search, and the grid of a map."""
