"""What happens: finite MDPs, and the algorithms that learn on them."""
