"""What a kind declares about itself, and how the engines look a kind up. It names no kind."""
