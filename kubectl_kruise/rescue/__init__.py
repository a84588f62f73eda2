"""What pods go without under a rescue. It spans several kinds, and so stands above them."""
