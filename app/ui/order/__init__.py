"""The order page: the input, the parses, the cart and the reply."""
