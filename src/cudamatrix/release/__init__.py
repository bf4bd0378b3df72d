"""From tested candidates to release tags, and from those to the image that suits a host."""
