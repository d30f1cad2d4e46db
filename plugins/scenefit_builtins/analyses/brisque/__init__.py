"""The 36 features of BRISQUE, one row a picture."""
