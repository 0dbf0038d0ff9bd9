"""What a network is fed: views of a curve, and summary numbers."""
