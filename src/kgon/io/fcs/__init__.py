"""FCS 2.0 to 3.2: from the bytes of a file to compensated channels on their scales."""
