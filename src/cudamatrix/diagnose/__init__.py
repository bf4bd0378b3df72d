"""From a question, a host or an error to the thing to do: check, doctor and explain."""
