"""What the everyday commands do to an object: JSON in, new JSON out. The object given is never changed."""
