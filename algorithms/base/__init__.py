"""What everything else rests on: errors, limits, linear algebra, compiling, progress and options."""
