"""K-means, and whether its clusters are real."""
