"""A finite MDP with its policies, the chain that they make, and how that chain mixes."""
